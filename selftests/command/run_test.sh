#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# run: the command, its status, and waiting.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

test_no_fork_becomes_the_command() {
	ok ksem create "$S" --limit 1
	start exec ksem run --no-fork "$S" sleep infinity
	admitted "$job"
	prints "$job sleep" ksem who -rno pid,command "$S"
	[[ $(ls -l "/proc/$job/fd") != *ksem$'\n'* && ! -e /proc/$job/fd/3 ]] ||
		fail 'a descriptor leaked'
	kill -TERM "$job"
	finish "$job" 143
	shows "$S" held 0
	refuses 125 '--no-fork leaves no process' ksem run -F --tree "$S" true
}

test_exit_statuses() {
	ok ksem create "$S" --limit 1
	expect 42 ksem run "$S" sh -c 'exit 42'
	refuses 127 "$S: cannot run 'no-such-command'" ksem run "$S" no-such-command
	: >plain
	refuses 126 'Permission denied' ksem run "$S" ./plain
	refuses 125 'more than its limit of 1' ksem run "$S:2" true
	shows "$S" held 0
}

test_options_end_at_the_command() {
	ok ksem create "$S" --limit 1
	prints '-n --help --' ksem run -q "$S" -w 5 printf '%s %s %s' -n --help --
	prints a ksem run "$S" -n -- echo a
	prints b ksem run -- "$S" -- echo b
	prints c ksem run "$S" cat <<<c
}

test_back_to_back_runs_never_find_it_busy() {
	ok ksem create "$S" --limit 1
	for _ in {1..40}; do ok ksem run -n "$S" true; done
	shows "$S" grants,refusals '40 0'
}

test_closing_every_descriptor_keeps_the_permit() {
	ok ksem create "$S" --limit 1
	start exec ksem run -F "$S" bash -c \
		'for fd in /proc/$$/fd/*; do eval "exec ${fd##*/}>&-"; done; exec sleep infinity'
	admitted "$job"
	expect 75 ksem run -n "$S" true
}

test_the_next_job_finds_a_killed_holders_device_free() {
	local parameters=/sys/module/ksem_witness/parameters holder

	echo 1 >$parameters/capacity
	ok ksem create "$S" --limit 1
	for _ in 1 2 3; do
		start exec ksem run -F "$S" sh -c 'exec sleep infinity </dev/ksem-witness'
		admitted "$job"
		holder=$job
		start exec ksem run "$S" sh -c ': </dev/ksem-witness'
		await_counts "$S" 1 1
		stop "$holder"
		finish "$job" 0
	done
}

test_giving_up() {
	ok ksem create "$S" --limit 1
	hold --note nightly "$S"
	refuses 75 "$S: busy: 1 of 1 held by sleep (pid $job, root, \"nightly\")" ksem run -n "$S" true
	refuses 75 busy ksem run -w 0 "$S" true
	refuses 9 busy ksem run --nonblock --conflict-exit-code 9 "$S" true
	prints '' ksem run -nq -E 0 "$S" echo ran
	expect 75 ksem run --quiet --timeout .01 "$S" true
	equal "$err" ''
	refuses 125 'no such semaphore' ksem run -nq -E 0 "$S.none" true
	shows "$S" refusals,timeouts '4 1'
}

test_a_timeout_is_never_early() {
	local before

	ok ksem create "$S" --limit 0
	before=${EPOCHREALTIME/./}
	refuses 75 "$S: timed out" ksem run -w 0.75 "$S" true
	((${EPOCHREALTIME/./} - before >= 750000)) || fail 'it gave up early'
	queue -w 99999999999999999999999 "$S"
	await_counts "$S" 0 1
	ok ksem set "$S" --limit 1
	admitted "$job"
}

test_a_full_queue_refuses() {
	ok ksem create "$S" --limit 1 --max-waiters 1
	hold "$S"
	queue "$S"
	await_counts "$S" 1 1
	refuses 75 "$S: the queue is full" ksem run "$S" true
	refuses 3 --max-waiters ksem acquire --pid $$ -E 3 "$S"
}

test_several_names_go_in_name_order() {
	local holder

	ok ksem create "$S.a" --limit 2
	ok ksem create "$S.b" --limit 1
	hold "$S.b"
	holder=$job
	refuses 75 "$S.b: timed out" ksem run -w 0.1 "$S.b,$S.a:2" true
	shows "$S.a" held,grants '0 1'
	queue "$S.b,$S.a:2"
	await_counts "$S.b" 1 1
	shows "$S.a" held 2
	stop "$holder"
	admitted "$job"
}

test_limit_makes_a_temporary_semaphore() {
	hold --limit 2 "$S"
	ok ksem run --limit 2 "$S" true
	refuses 125 "$S: it exists with limit 2, not 5" ksem run --limit 5 "$S" echo ran
	shows "$S" limit,mode,temporary '2 0660 yes'
	stop "$job"
	refuses 1 'no such semaphore' ksem list "$S"
}

test_two_users_share_only_when_they_say_so() {
	start become "$BOB" ksem run -F --limit 1 "$S" sleep infinity
	admitted "$job"
	refuses 125 --shared as "$ALICE" ksem run --limit 1 "$S" echo ran
	stop "$job"

	start become "$BOB" ksem run -F --shared --limit 1 "$S" sleep infinity
	admitted "$job"
	refuses 125 --shared as "$ALICE" ksem run "$S" echo ran
	refuses 75 busy as "$ALICE" ksem run -n --shared --limit 1 "$S" echo ran
}

test_env_needs_slots() {
	ok ksem create "$S" --limit 0
	ok ksem create "$S.pool" --slots a --per-slot 0
	refuses 125 "$S: it has no slots" ksem run --env GPUS "$S" echo ran
	refuses 125 "$S: it has no slots" ksem run --env "GPUS=$S" "$S,$S.pool" echo ran

	start exec ksem run --env GPUS "$S.pool" echo ran
	await_counts "$S.pool" 0 1
	ok ksem set "$S.pool" --slots '' --limit 1
	finish "$job" 125
	contains "$out" 'it has no slots'
}

test_labels_too_long_for_exec_are_named() {
	local name

	for name in "$S.a" "$S.b"; do
		ok ksem create "$name" --slots "$(seq -s, -f "${name##*.}%0250g" 300)"
	done
	refuses 126 'KSEM_SLOTS, with 151199 bytes of labels' ksem run "$S.a:300,$S.b:300" true
}

run_tests "$@"
