#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# kill, and the end of a job under --max-hold.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own variables; slurp sets $worker

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

# launch PREAMBLE RUN_ARGUMENT..: Alice's $script starts a detached $worker, which runs PREAMBLE.
launch() {
	rm -f worker
	start become "$ALICE" ksem run "${@:2}" sh -c \
		'setsid sh -c "$1; echo \$\$ >worker; exec sleep infinity" & wait' - "$1"
	script=$job
	await test -s worker
	slurp worker worker
	admitted "$worker"
}

# follow: a next job that fails if the worker still runs.
follow() {
	start exec ksem run "$S" sh -c '! test -e "/proc/$1/exe"' - "$worker"
	await_counts "$S" 1 1
}

test_the_next_job_enters_after_the_last_process() {
	local tree

	ok ksem create "$S" --limit 1 --mode 0666
	for tree in -q --tree; do
		launch 'trap "" TERM' $tree "$S"
		follow
		id_of "$S" "$script"
		ok as "$ALICE" ksem kill --grace 300ms "$S" "$id"
		finish "$job" 0
	done
}

test_stopped_processes_get_the_signal_and_need_no_grace() {
	ok ksem create "$S" --limit 1 --mode 0666
	launch : "$S"
	kill -STOP "$script" "$worker"
	await eval 'capture ksem who -rno stopped "$S"; [ "$out" = yes ]'
	id_of "$S" "$script"
	ok ksem kill --signal HUP --grace 1d "$S" "$id"
	finish "$script" 129
	[ ! -e "/proc/$worker/exe" ] || fail 'the worker lives'
	refuses 1 "no hold or request has id $id" ksem kill "$S" "$id"
}

test_a_job_under_tree_gets_the_signal_once() {
	ok ksem create "$S" --limit 1
	start exec ksem run --tree "$S" sh -c \
		'trap "echo TERM" TERM; : >ready; while :; do sleep 1 & wait; done'
	await test -e ready
	id_of "$S" "$job"
	ok ksem kill --grace 1 "$S" "$id"
	finish "$job" 137
	equal "$out" TERM
}

test_it_takes_the_callers_own_rights() {
	ok ksem create "$S" --limit 1 --mode 0666 --owner "$BOB"
	launch : "$S"
	id_of "$S" "$script"
	refuses 1 "process $script is another user's" as "$BOB" ksem kill "$S" "$id"
	is_sleep "$worker" || fail 'the worker has gone'
	ok ksem kill --user "$ALICE" "$S"
	shows "$S" held 0
}

test_users_cancel_their_own_jobs() {
	local user waiters=0

	ok ksem create "$S" --limit 1 --mode 0666
	launch : "$S"
	for user in "$ALICE" "$BOB" "$ALICE"; do
		start become "$user" ksem run "$S" sh -c ': >ran.$$'
		await_counts "$S" 1 $((++waiters))
	done
	ok as "$ALICE" ksem kill --user "$ALICE" --waiting "$S"
	finish "$job" 125
	contains "$out" 'the request was revoked'
	refuses 1 '1 of the waiting requests' as "$ALICE" ksem kill --waiting "$S"
	prints "holding $ALICE"$'\n'"waiting $BOB" ksem who -rno state,uid "$S"
	ok as "$ALICE" ksem kill --user "$ALICE" "$S"
	ok ksem wait "$S"
	equal "$(stat -c %u ran.*)" "$BOB"
}

test_ending_a_wait_spares_the_process_that_it_was_for() {
	local shell

	ok ksem create "$S" --limit 0
	start exec sleep infinity
	shell=$job
	start exec ksem acquire --pid "$shell" "$S"
	await_counts "$S" 0 1
	id_of "$S" "$shell"
	ok ksem kill "$S" "$id"
	finish "$job" 1
	is_sleep "$shell" || fail 'the shell has gone'
}

test_bad_usage() {
	refuses 2 'ID is missing' ksem kill "$S"
	refuses 2 'ID' ksem kill "$S" first
	refuses 2 --grace ksem kill --grace soon "$S" 1
	refuses 1 'no such user' ksem kill --user no-such-user "$S"
	refuses 1 'no such semaphore' ksem kill "$S" 1
}

test_term_and_kill_reach_a_whole_tree() {
	local signal

	ok ksem create "$S" --limit 1 --mode 0666
	for signal in TERM KILL; do
		launch : --tree "$S"
		follow
		kill -$signal "$script"
		finish "$job" 0
	done 2>/dev/null
}

test_a_time_limit_ends_the_workers_before_the_permit_returns() {
	ok ksem create "$S" --limit 1 --mode 0666 --max-hold 3 --grace 300ms
	start become "$ALICE" ksem run "$S" sh -c \
		'trap "" TERM; setsid sleep infinity & echo $! >worker; wait'
	await test -s worker
	slurp worker worker
	ok ksem set "$S" --max-hold unlimited
	ok ksem run "$S" sh -c '! test -e "/proc/$1/exe"' - "$worker" 2>/dev/null
	shows "$S" expiries 1
}

run_tests "$@"
