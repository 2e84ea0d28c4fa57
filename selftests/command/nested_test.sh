#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A run inside a job that holds the same semaphore.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

test_it_says_which_ancestor_it_waits_for() {
	ok ksem create "$S" --limit 2
	refuses 75 "warning: $S: nested in a job" ksem run "$S" ksem run -w 0.01 "$S:2" true
	contains "$err" 'holds 1 of 2; waiting until that job releases'
	refuses 75 'holds 2 of 2' ksem run "$S" ksem run --limit 1 "$S.other" \
		sh -c 'ksem run "$1" sh -c "ksem run -w 0.01 $1 true; exit"; exit' - "$S"
	ok ksem run "$S" ksem run "$S" true
	refuses 75 busy ksem run "$S:2" ksem run -n "$S" true
	shows "$S" held 0
}

test_a_run_that_others_may_free_says_whom_it_waits_for() {
	local stranger

	ok ksem create "$S" --limit 2
	hold "$S"
	stranger=$job
	start exec ksem run -F "$S" sh -c 'ksem run "$1" true; exit' - "$S"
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

test_reentrant_needs_a_hold_that_is_large_enough() {
	ok ksem create "$S" --slots a,b,c --per-slot 2
	refuses 125 "$S: --reentrant asks for 3 permits" ksem run "$S" ksem run --reentrant "$S:3" echo ran
	contains "$err" 'holds only 1'
	refuses 125 'holds only 1 that suit' ksem run --slot a "$S:2" \
		ksem run --reentrant --distinct "$S:2" echo ran
	prints a,b,c ksem run "$S:3" ksem run --reentrant "$S:2" printenv KSEM_SLOTS
}

test_a_leftover_may_reenter() {
	ok ksem create "$S" --slots a
	mkfifo go
	ok ksem run "$S" sh -c '(read -r _ <go; ksem run --reentrant "$1" printenv KSEM_SLOTS >got) &' - "$S"
	echo >go
	await test -s got
	shows "$S" grants 1
}

run_tests "$@"
