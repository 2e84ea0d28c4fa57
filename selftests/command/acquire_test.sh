#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# acquire, release and revoke.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

# idle: a process to hold permits for, in $pid.
idle() {
	start exec sleep infinity
	pid=$job
}

test_permits_for_another_process() {
	idle
	ok ksem create "$S" --slots a,b,c
	prints a,b ksem acquire --pid "$pid" --note mine "$S:2"
	prints c ksem acquire "$S" --pid "$pid"
	prints "$pid 3 a,b,c mine" ksem who -rno pid,permits,slots,note "$S"
	refuses 75 busy ksem acquire -n --pid "$pid" "$S"
	refuses 1 "$S: process $pid holds fewer than 4" ksem release --pid "$pid" "$S:4"
	ok ksem release --pid "$pid" --slot b "$S"
	shows "$S" held 2
	ok ksem release --pid "$pid" --all "$S"
	refuses 1 'holds no permits' ksem release --pid "$pid" "$S"
	shows "$S" held 0
}

test_of_several_slots_release_is_told_which() {
	start become "$ALICE" sleep infinity
	await is_named "$job" sleep
	ok ksem create "$S" --slots a,b --per-slot 2 --mode 0666
	prints a,b ksem acquire --pid "$job" "$S:3"
	refuses 1 "process $job holds the slots a,b; name one with --slot LABEL, or say --all" \
		ksem release --pid "$job" "$S"
	refuses 1 'holds the slots a,b' ksem release --pid "$job" "$S:1"
	ok ksem set "$S" --mode 0622
	refuses 1 'its mode hides which slots' as "$ALICE" ksem release --pid "$job" "$S"
	shows "$S" held 3
	ok ksem release --pid "$job" --slot b "$S"
	ok ksem release --pid "$job" "$S"
	shows "$S" held 0
}

test_the_process_exit_returns_permits_and_ends_waits() {
	idle
	ok ksem create "$S" --limit 2
	prints '' ksem acquire --pid "$pid" "$S"
	hold "$S"
	start exec ksem acquire --pid "$pid" "$S:2"
	await_counts "$S" 2 1
	stop "$pid"
	finish "$job" 1
	contains "$out" "$S: process $pid has exited"
	shows "$S" held,waiters '1 0'
	refuses 1 "process $pid has exited" ksem acquire --pid "$pid" "$S"
}

test_pid_needs_the_right_to_signal() {
	idle
	ok ksem create "$S" --limit 2 --mode 0666
	ok ksem acquire --pid "$pid" "$S"
	refuses 1 "another user's" as "$ALICE" ksem acquire --pid "$pid" "$S"
	refuses 1 "another user's" as "$ALICE" ksem release --pid "$pid" "$S"
	refuses 2 'give --pid' ksem acquire "$S"
	refuses 2 'give --pid' ksem release "$S"
	shows "$S" held 1
}

test_a_failed_acquire_leaves_nothing_held() {
	idle
	ok ksem create "$S.a" --slots x,y
	ok ksem create "$S.b" --limit 0
	prints x ksem acquire --pid "$pid" "$S.a"
	expect 75 ksem acquire -w 0.05 --pid "$pid" "$S.a,$S.b"
	prints x ksem who -rno slots "$S.a"

	start exec ksem acquire --pid "$pid" "$S.a,$S.b"
	await_counts "$S.b" 0 1
	kill -TERM "$job"
	finish "$job" 143
	prints x ksem who -rno slots "$S.a"

	refuses 1 'cannot write' sh -c 'exec "$@" >/dev/full' - ksem acquire --pid "$pid" "$S.a"
	prints x ksem who -rno slots "$S.a"
}

test_unowned_permits_outlast_their_taker() {
	ok ksem create "$S" --limit 3 --unowned
	shows "$S" free,unowned '3 yes'
	prints '' ksem acquire "$S:3"
	shows "$S" free 0
	ok ksem release "$S"
	shows "$S" free 1
	refuses 1 "$S: releasing 3 would pass its limit" ksem release "$S:3"
	refuses 2 'leave out --pid' ksem acquire --pid $$ "$S"
	refuses 2 'leave out --pid' ksem release --pid $$ "$S"
	refuses 125 "$S: it is unowned" ksem run "$S" true
	shows "$S" free 1
}

test_unowned_signals_a_waiter() {
	ok ksem create "$S" --limit 2 --unowned --initial 0 --mode 0666
	refuses 75 '0 of 2 free' ksem acquire -n "$S"
	start exec ksem acquire "$S"
	await_counts "$S" 2 1
	ok as "$ALICE" ksem release "$S:2"
	finish "$job" 0
	ok ksem create "$S" --limit 2 --unowned --initial 0 --mode 0666
	shows "$S" free 1
}

test_revoke_hits_one_hold_once() {
	idle
	ok ksem create "$S" --limit 1
	ok ksem acquire --pid "$pid" "$S"
	queue "$S"
	await_counts "$S" 1 1
	id_of "$S" "$pid"
	refuses 1 "end the job with 'ksem kill $S $id', or add --force" ksem revoke "$S" "$id"
	shows "$S" held,waiters '1 1'
	ok ksem revoke --force "$S" "$id"
	admitted "$job"
	refuses 1 "$S: no hold or request has id $id" ksem revoke "$S" "$id"
	refuses 1 "has id $id" ksem revoke --signal KILL "$S" "$id"
	refuses 1 'holds no permits' ksem release --pid "$pid" "$S"
	prints "$job 1" ksem who -rno pid,permits "$S"
	is_named "$pid" sleep || fail 'the revoked holder has gone'
}

test_revoke_ends_a_wait() {
	ok ksem create "$S" --limit 0
	queue "$S"
	await_counts "$S" 0 1
	id_of "$S" "$job"
	ok ksem revoke "$S" "$id"
	finish "$job" 125
	contains "$out" "$S: the request was revoked"
}

test_revoke_with_a_signal() {
	local signal

	ok ksem create "$S" --limit 1
	for signal in TERM sigterm 15; do
		hold "$S"
		id_of "$S" "$job"
		ok ksem revoke --signal $signal "$S" "$id"
		finish "$job" 143
	done
	hold "$S"
	id_of "$S" "$job"
	ok ksem revoke --signal CONT "$S" "$id"
	refuses 1 'outside this PID namespace' unshare -pf ksem revoke --signal KILL "$S" "$id"
	shows "$S" held 1
}

test_a_signal_takes_the_callers_own_rights() {
	ok ksem create "$S" --limit 1 --mode 0666 --owner "$ALICE"
	start become "$BOB" ksem run --no-fork "$S" sleep infinity
	admitted "$job"
	id_of "$S" "$job"
	refuses 1 "process $job is another user's" as "$ALICE" ksem revoke --signal KILL "$S" "$id"
	refuses 1 "it belongs to $ALICE" as "$BOB" ksem revoke --force "$S" "$id"
	ok as "$BOB" ksem revoke --signal KILL "$S" "$id"
	finish "$job" 137
}

run_tests "$@"
