#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Programs that know nothing of ksem, in front of the witness.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; inner shells expand $1

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

# Kill each cat that has a permit. True once nobody holds or waits.
kill_cats_inside() {
	local state pid command

	ok ksem who -rno state,pid,command "$S"
	while read -r state pid command; do
		[ "$state $command" != 'holding cat' ] || stop "$pid"
	done <<<"$out"
	[ -z "$out" ]
}

# Each dd ends by itself. Each cat stays, reading an empty stream, until it is killed.
test_twenty_programs_two_at_a_time() {
	local copiers=() cats=() i

	witness_reset 2
	gate 2 $WITNESS-stream
	for i in {1..20}; do
		if ((i <= 2 || i % 3 == 0)); then
			start exec cat "$G"
			cats+=("$job")
		else
			start exec dd if="$G" count=0
			copiers+=("$job")
		fi
		((i != 2)) || await witness_has users 2
	done
	await_counts "$S" 2 18
	stop "${cats[@]:2:2}"
	await kill_cats_inside
	for i in "${copiers[@]}"; do finish "$i" 0; done
	witness_saw 2
	shows "$S" held,grants '0 18'
}

test_run_and_its_children_use_one_permit() {
	witness_reset 2
	gate 1 $WITNESS
	start exec ksem run --no-fork "$S" -- sh -c \
		'exec 3<"$1"; sh -c "exec 3<&- 4<$1; ksem who -rno permits,pid,via $2"; :' - "$G" "$S"
	finish "$job" 0
	equal "$out" "1 $job call"
	witness_saw 2
	shows "$S" held,grants '0 1'
}

test_a_daemon_keeps_the_jobs_permit_only_with_the_device() {
	witness_reset 1
	gate 1 $WITNESS
	mkfifo leave
	ok ksem run --no-fork "$S" -- sh -c 'exec 3<"$1"; cat leave &' - "$G"
	prints 'holding yes' ksem who -rno state,released "$S"
	start exec dd if="$G" count=0
	await_counts "$S" 1 1
	: >leave
	finish "$job" 0
	witness_saw 1
}

# The guest's files are not its root's to change, so sudo gets a set-user-ID copy and an /etc.
test_sudo_in_a_job_passes_that_jobs_gate() {
	witness_reset 1
	gate 1 $WITNESS --block never
	ok cp /usr/bin/sudo sudo
	ok chmod u+s sudo
	mkdir -m 755 etc etc/pam.d
	printf '%s\n' root:x:0:0::/:/bin/sh "alice:x:$ALICE:$ALICE::/:/bin/sh" >etc/passwd
	printf '%s required pam_permit.so\n' auth account session >etc/pam.d/sudo
	printf '%s\n' 'Defaults !fqdn, !syslog' 'alice ALL=NOPASSWD: ALL' >etc/sudoers
	echo "127.0.0.1 $HOSTNAME" >etc/hosts
	prints '0 1' unshare -m sh -ec 'mount --bind etc /etc; exec "$@"' - \
		setpriv --reuid $ALICE --regid $ALICE --clear-groups ksem run "$S" \
		./sudo sh -ec 'exec 3<"$1"; echo "$(id -u)" "$("$2" list -rno grants "$3")"' - \
		"$G" "$(command -v ksem)" "$S"
}

run_tests "$@"
