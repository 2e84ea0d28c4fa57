#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What a waiting run says on a terminal.

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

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
	await has_logged "$loud" $'waiting; position 3\r'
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

test_background_jobs_say_nothing() {
	local control

	ok ksem create "$S" --limit 0
	for control in +m -m; do
		on_terminal "sh $control -c 'ksem run -w 2.5 $S true 2>/dev/tty & wait'"
	done
	await_counts "$S" 0 2
	finish "$job" 0
	contains "$out" 'timed out'
	await_counts "$S" 0 0
	! grep waiting: ./*.log || fail 'a background job spoke'
}

run_tests "$@"
