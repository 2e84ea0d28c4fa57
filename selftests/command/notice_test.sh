#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What a waiting run says: on a terminal, and nested in a job.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

# on_terminal SHELL_TEXT
on_terminal() {
	start exec script -qefc "exec $1" /dev/null
}

has_logged() {
	slurp out "$1.log"
	[[ $out = *"$2"* ]]
}

test_a_terminal_hears_once_and_the_place_is_kept() {
	local holder quiet piped loud order

	ok ksem create "$S" --limit 1
	hold --note $'\e[2J' "$S"
	holder=$job
	# These two wait longer than the one that speaks.
	on_terminal "ksem run -q $S true"
	quiet=$job
	await_counts "$S" 1 1
	start exec ksem run "$S" true
	piped=$job
	await_counts "$S" 1 2
	on_terminal "ksem run --note loud $S true"
	loud=$job
	await_counts "$S" 1 3
	queue --note last "$S"
	await_counts "$S" 1 4
	ok ksem who -rno id,note "$S"
	order=$out
	await has_logged "$loud" $'waiting\r'
	prints "$order" ksem who -rno id,note "$S"

	stop "$holder"
	finish "$quiet" 0
	equal "$out" ''
	finish "$piped" 0
	equal "$out" ''
	finish "$loud" 0
	contains "$out" "ksem: $S: waiting: 1 of 1 held by sleep (pid $holder, root, \"\\x1b[2J\")"
	[[ $out != *$'\n'* ]] || fail "more than one line: $out"
	on_terminal "ksem run --limit 1 $S.free true"
	finish "$job" 0
	equal "$out" ''
}

test_the_notice_names_the_awaited_one() {
	ok ksem create "$S.a" --limit 1
	ok ksem create "$S.b" --limit 0
	on_terminal "ksem acquire --pid $BASHPID $S.a,$S.b"
	await has_logged "$job" "$S.b: waiting: paused"
	ok ksem set "$S.b" --limit 1
	finish "$job" 0
}

test_a_nested_run_that_cannot_fit_fails() {
	ok ksem create "$S" --limit 2
	refuses 125 "$S: nested in a job" ksem run "$S" ksem run "$S:2" true
	contains "$err" 'holds 1 of 2' deadlock
	refuses 125 'holds 2 of 2' ksem run "$S" ksem run --limit 1 "$S.other" \
		sh -c 'ksem run "$1" sh -c "ksem run -q $1 true; exit"; exit' - "$S"
	ok ksem run "$S" ksem run "$S" true
	refuses 75 busy ksem run "$S:2" ksem run -n "$S" true
	refuses 75 "warning: $S: nested" ksem run "$S:2" ksem run -w 0.01 "$S" true
}

test_a_nested_run_behind_a_stuck_waiter_fails() {
	local outer

	ok ksem create "$S" --limit 2
	mkfifo go
	start exec ksem run "$S" sh -c 'read -r _ <go; exec ksem run "$1" true' - "$S"
	outer=$job
	await_counts "$S" 1 0
	queue "$S:2"
	await_counts "$S" 1 1
	echo >go
	finish "$outer" 125
	contains "$out" 'the queue ahead cannot move'
	admitted "$job"
}

test_a_nested_run_waits_for_strangers() {
	local stranger

	ok ksem create "$S" --limit 2
	hold "$S"
	stranger=$job
	queue "$S" ksem run "$S"
	await_counts "$S" 2 1
	stop "$stranger"
	admitted "$job"
	equal "$(<"$job.log")" ''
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

run_tests "$@"
