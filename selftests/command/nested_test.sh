#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A run inside a job that holds the same semaphore.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_certain_deadlock_fails() {
	ok ksem create "$S" --limit 2
	refuses 125 "$S: nested in a job" ksem run "$S" ksem run "$S:2" true
	contains "$err" 'holds 1 of 2' deadlock
	refuses 125 'holds 2 of 2' ksem run "$S" ksem run --limit 1 "$S.other" \
		sh -c 'ksem run "$1" sh -c "ksem run -q $1 true; exit"; exit' - "$S"
	refuses 0 deadlock ksem run --tree "$S:2" sh -c 'ksem run "$1" true &' - "$S"
	ok ksem run "$S" ksem run "$S" true
	refuses 75 busy ksem run "$S:2" ksem run -n "$S" true
	refuses 75 "warning: $S: nested" ksem run "$S:2" ksem run -w 0.01 "$S" true
}

test_a_deadlock_that_comes_later_fails_then() {
	ok ksem create "$S" --limit 1
	mkfifo go
	start exec ksem run "$S" bash -c 'ksem run "$1" true & read -r _ <go; wait $!' - "$S"
	await_counts "$S" 1 1
	echo >go
	finish "$job" 125
	contains "$out" 'waiting until that job' deadlock
}

test_a_job_may_start_its_successor() {
	ok ksem create "$S" --limit 1
	mkfifo go
	start exec ksem run "$S" sh -c 'ksem run "$1" touch ran & cat go' - "$S"
	await_counts "$S" 1 1
	# Past the first two looks.
	nap 3.5
	: >go
	await test -e ran
	finish "$job" 0
	equal "$(grep -c "nested in a job (pid $job)" <<<"$out")" 1
}

test_a_run_that_others_may_free_says_whom_it_waits_for() {
	local stranger

	ok ksem create "$S" --limit 2
	hold "$S"
	stranger=$job
	start exec ksem run "$S" sh -c 'ksem run "$1" true; exit' - "$S"
	await_counts "$S" 2 1
	stop "$stranger"
	finish "$job" 0
	contains "$out" "warning: $S: nested in a job (pid $job) that already holds 1 of 2"
}

test_a_shell_that_may_yet_release_gets_a_warning() {
	local shell=$BASHPID

	ok ksem create "$S" --limit 1
	ok ksem acquire --pid $shell "$S"
	start exec ksem run "$S" true
	await_counts "$S" 1 1
	ok ksem release --pid $shell "$S"
	finish "$job" 0
	contains "$out" "warning: $S: nested in a job (pid $shell)"
}

test_reentrant_runs_under_the_ancestors_hold() {
	ok ksem create "$S" --slots a,b
	ok ksem create "$S.more" --slots x
	prints b,x ksem run --slot b "$S" sh -c \
		'ksem run --reentrant "$1,$1.more" printenv KSEM_SLOTS; exit' - "$S"
	shows "$S" grants 1
	prints a ksem run --slot b "$S" ksem run --reentrant --slot a "$S" printenv KSEM_SLOTS
	hold "$S:2"
	KSEM_HELD=$S expect 75 ksem run -n --reentrant "$S" true
}

run_tests "$@"
