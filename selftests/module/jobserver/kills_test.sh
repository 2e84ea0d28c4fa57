#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Three users' builds are killed at random: 1,000 times with KSEM_THOROUGH=1.
# shellcheck source=selftests/module/jobserver/lib.sh
. "$(dirname "$0")/lib.sh"

# kill_builder PID..: kill the child of one of these at random, if it runs several steps.
kill_builder() {
	local shells=("$@") shell builder steps=()

	shell=${shells[RANDOM % $#]}
	read -r builder <"/proc/$shell/task/$shell/children"
	read -ra steps <"/proc/$builder/task/$builder/children"
	[ ${#steps[@]} -gt 1 ] && kill -KILL "$builder"
} 2>/dev/null

# Each user's job goes on, and starts its build again. So no token returns by a job's end.
test_no_token_is_lost_when_builds_are_killed_at_random() {
	local kills=10 tools=("$MAKE -r") user users=("$ALICE" "$BOB" "$CAROL") shells

	[ -z "${KSEM_THOROUGH:-}" ] || kills=1000
	[ ! -e "$NEW/ninja" ] || tools+=("$NEW/make -r" "$NEW/ninja")
	ok ksem create "$S" --limit 6 --mode 0666 --order fair
	sleepers 20 1
	for user in 0 1 2; do
		build "${users[user]}" sh -c \
			"while [ ! -e stop ]; do ${tools[user % ${#tools[@]}]}; done; exec sleep infinity"
	done
	await has_shells
	while ((kills--)); do
		await kill_builder "${shells[@]}"
	done
	: >stop
	for job in "${shells[@]}"; do await has_stopped "$job"; done
	await_counts "$S" 3 0
	ok ksem run -n "$S:3" true
}

has_stopped() {
	local builder

	read -r builder <"/proc/$1/task/$1/children"
	[ -z "$builder" ] || kill -KILL "$builder"
	is_sleep "$1"
} 2>/dev/null

has_shells() {
	mapfile -t shells < <(ksem who -rno via,command,pid "$S" | sed -n 's/^call sh //p' |
		while read -r pid; do [ ! "/proc/$pid/exe" -ef /bin/sh ] || echo "$pid"; done)
	[ ${#shells[@]} = 3 ]
}

[ -e "$NEW/ninja" ] || echo '# Left out: make 4.4 and ninja 1.13, which get-tools needs micromamba for.'
run_tests "$@"
