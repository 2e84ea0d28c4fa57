#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What a request may ask of the queue, and --private.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

test_priorities() {
	ok ksem create "$S" --limit 0 --mode 0666
	queue --priority -5 --note low "$S"
	await_counts "$S" 0 1
	queue --priority 1 --priority 9 --note high "$S"
	await_counts "$S" 0 2
	prints $'9 high sleep\n-5 low sleep' ksem who -rno priority,note,command "$S"
	refuses 125 'CAP_SYS_NICE' as "$ALICE" ksem run --priority 1 "$S" true
	refuses 125 --priority ksem run --priority 101 "$S" true
}

test_choosing_slots() {
	local labels=(printenv KSEM_SLOTS)

	ok ksem create "$S" --slots a,b,c --per-slot 2
	prints c ksem run --slot c "$S" "${labels[@]}"
	prints a,c ksem run --with c --distinct "$S:2" "${labels[@]}"
	refuses 125 "no slot 'x'; it has a,b,c" ksem run --slot a,x "$S" true
	refuses 125 'the 3 that --distinct' ksem run --distinct "$S:4" true
	refuses 125 'the 2 that the chosen slots hold' ksem run --slot a "$S:3" true
	refuses 125 'which --slot leaves out' ksem run --slot a --with b "$S" true
	ok ksem set "$S" --per-user 1
	refuses 125 'its --per-user of 1' ksem run "$S:2" true
	ok ksem create "$S.plain" --limit 1
	refuses 125 'it has no slots' ksem run --slot a "$S.plain" true
	prints b ksem run --slot b "$S.plain,$S" "${labels[@]}"
}

test_a_waiting_request_fails_when_its_slots_are_dropped() {
	ok ksem create "$S" --slots a,b --per-slot 0
	queue --slot b "$S"
	await_counts "$S" 0 1
	prints b ksem who -rno wants "$S"
	ok ksem set "$S" --slots a
	finish "$job" 125
	contains "$out" "no slot 'b'; it has a"
}

test_releasing_one_slot() {
	ok ksem create "$S" --slots a,b
	prints a,b ksem acquire --pid $BASHPID "$S:2"
	ok ksem release --pid $BASHPID --slot a "$S"
	prints b ksem who -rno slots "$S"
	refuses 1 'holds no permits of the slot a' ksem release --pid $BASHPID --slot a "$S"
}

test_a_lower_rank_is_taken_first() {
	ok ksem create "$S.cpu" --limit 8
	ok ksem create "$S.gpus" --limit 0 --rank -1
	queue "$S.gpus,$S.cpu:2"
	await_counts "$S.gpus" 0 1
	shows "$S.cpu" held 0
}

test_a_killed_acquire_leaves_nothing_held() {
	local shell=$BASHPID

	ok ksem create "$S.a" --slots x
	ok ksem create "$S.b" --limit 0
	start exec ksem acquire --pid $shell "$S.a,$S.b"
	await_counts "$S.b" 0 1
	shows "$S.a" held 1
	stop "$job"
	shows "$S.a" held 0

	ok ksem set "$S.b" --limit 1
	prints x ksem acquire --pid $shell "$S.a,$S.b"
	refuses 75 "$S.a: timed out" ksem acquire -w 50ms --pid $shell "$S.a,$S.b"
	shows "$S.a" held,timeouts '1 1'
	start exec ksem acquire --pid $shell "$S.a,$S.b"
	await_counts "$S.a" 1 1
	ok ksem kill --waiting "$S.a"
	finish "$job" 1
}

test_each_user_has_a_private_semaphore() {
	local alice

	start become "$ALICE" ksem run --no-fork --limit 1 --private "$S" sleep infinity
	alice=$job
	admitted "$alice"
	ok as "$BOB" ksem run -n --limit 1 --private "$S" true
	ok ksem run -n --limit 1 --private "$S" true
	expect 75 as "$ALICE" ksem run -n --limit 1 --private "$S" true
	expect 75 as "$ALICE" ksem acquire -n --private --pid "$alice" "$S"
	ok as "$ALICE" ksem kill --private --user "$ALICE" "$S"
	finish "$alice" 143
}

test_the_refusal_of_a_shared_name_gives_both_ways_out() {
	start become "$ALICE" ksem run --no-fork --limit 2 "$S" sleep infinity
	admitted "$job"
	refuses 125 'both add --shared' as "$BOB" ksem run --limit 2 "$S" true
	contains "$err" --private
	refuses 125 'that user too adds --shared' as "$BOB" ksem run --shared --limit 2 "$S" true
	refuses 125 --shared ksem run --limit 2 "$S" true
	contains "$err" --private
}

test_a_missing_command_is_reported_before_the_wait() {
	ok ksem create "$S" --limit 0
	start exec ksem run "$S" ./trian
	await_counts "$S" 0 1
	contains "$(<"$job.log")" "cannot run './trian'"
	cp /bin/true trian
	ok ksem set "$S" --limit 1
	finish "$job" 0
}

test_the_last_timeout_counts() {
	ok ksem create "$S" --limit 0
	queue -w 0 -w 5m "$S"
	await_counts "$S" 0 1
	refuses 75 busy ksem run -w 5m -w 0 "$S" true
}

test_a_waiting_process_1_leaves_on_term() {
	local first

	ok ksem create "$S" --limit 0
	start exec unshare -pf ksem run "$S" touch ran
	await_counts "$S" 0 1
	first=$(ksem who -rno pid "$S")
	kill -TERM "$first"
	finish "$job" 143
	shows "$S" waiters 0
}

run_tests "$@"
