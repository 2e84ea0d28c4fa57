#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# run --tree.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

# launch STATUS: a launcher that leaves a detached $worker behind, and has exited.
launch() {
	local launcher

	ok ksem create "$S" --slots a
	start exec ksem run --tree "$S" sh -c \
		'setsid sleep infinity & echo $$ $! $KSEM_SLOTS >pids; exit $1' - "$1"
	await test -s pids
	read -r launcher worker slots <pids
	admitted "$worker"
	await is_gone "$launcher"
}

test_holds_until_the_last_descendant_exits() {
	launch 7
	equal "$slots" a
	prints "$job sh" ksem who -rno pid,command "$S"
	expect 75 ksem run -n "$S" true
	kill "$worker"
	finish "$job" 7
	shows "$S" held 0
}

test_signals_reach_orphans() {
	launch 0
	kill -TERM "$job"
	finish "$job" 0
	is_gone "$worker" || fail 'the worker lives'
}

# supervise: a job under --tree, whose process is $command.
supervise() {
	start exec ksem run --tree --limit 1 "$S" sh -c 'echo $$ >pid; exec sleep infinity'
	await test -s pid
	read -r command <pid
	admitted "$command"
}

test_signals_reach_the_command_and_end_ksem_likewise() {
	supervise
	kill -USR1 "$job"
	finish "$job" $((128 + $(kill -l USR1)))
	is_gone "$command" || fail 'the command lives'
}

has_ended() {
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ $stat = *') Z '* ]]
}

test_the_command_does_not_outlive_ksem() {
	supervise
	stop "$job"
	await has_ended "$command"
}

test_the_command_inherits_signal_settings() {
	local settings=(grep -E '^Sig(Blk|Ign)' /proc/self/status)

	ok env --ignore-signal=CHLD --block-signal=USR2 "${settings[@]}"
	prints "$out" env --ignore-signal=CHLD --block-signal=USR2 \
		ksem run --tree --limit 1 "$S" "${settings[@]}"
	expect 5 env --ignore-signal=CHLD ksem run --tree --limit 1 "$S" sh -c 'exit 5'
	refuses 127 'cannot run' ksem run --tree --limit 1 "$S" no-such-command
}

run_tests "$@"
