#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Options and values as people type them.
# shellcheck disable=SC2016 # ksem is to see the $

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

NBSP=$'\xc2\xa0'

test_ranges_are_written_out_and_names_are_not() {
	local typed labels wanted=() names=()

	while read -r typed labels; do
		names+=("$S.$((${#names[@]} + 10))")
		wanted+=("${labels:-$typed}")
		ok ksem create "${names[-1]}" --slots "$typed"
	done <<-'EOF'
		0-3 0,1,2,3
		{0..3} 0,1,2,3
		0-1,2-3 0,1,2,3
		1..3 1,2,3
		1-3,6 1,2,3,6
		0-0 0
		cuda:0-3 cuda:0,cuda:1,cuda:2,cuda:3
		/dev/ttyUSB0-3 /dev/ttyUSB0,/dev/ttyUSB1,/dev/ttyUSB2,/dev/ttyUSB3
		cuda:4-5,gpu0-gpu1 cuda:4,cuda:5,gpu0,gpu1
		node08-10 node08,node09,node10
		/dev/nvme{0..1}n1 /dev/nvme0n1,/dev/nvme1n1
		8000-8001 8000,8001
		0
		1-1,1-2
		1-2,1-3
		1-2,1-3.1
		rack0-1,rack0-2
		GPU-8f6c2a10-77e1-4b2c-1234-567890123456,GPU-1234-5678
		0:0,0:1
		[::1]:80,../a,0000:3b:00.0,rpi-2,é
	EOF
	LC_ALL=C.UTF-8 ok ksem list -no slots "${names[@]}"
	equal "$out" "$(printf '%s\n' "${wanted[@]}")"
}

test_a_shell_may_have_expanded_the_range() {
	ok ksem create "$S" --slots {0..3}
	shows "$S" slots 0,1,2,3
	ok ksem set --slots gpu{9..11}a "$S"
	shows "$S" slots gpu9a,gpu10a,gpu11a
	refuses 2 'NAME is missing' ksem create --slots {0..3}
	refuses 2 'a second --slots' ksem set "$S" --slots={0..3}
}

test_what_is_ambiguous_or_unmeant_is_refused() {
	local typed cause

	ok ksem create "$S" --slots 3,4
	while read -r typed cause; do
		printf -v typed %b "$typed"
		refuses 2 "$cause" ksem set "$S" --slots "$typed"
		contains "$err" --labels
	done <<-'EOF'
		4 for a count write --limit 4, or --slots 0-3
		0:3 for the range write '0..3'
		1-3 such as a USB port's; for the range write '1..3'
		stm32-103 could be a range
		/dev/i2c-0-3 for the range write '/dev/i2c-0..3'
		/dev/ttyUSB* is a pattern
		=0,1 starts with =
		$GPUS only a shell expands
		[0,1] has a bracket
		{a..d} is no range of numbers
		0,1,...,7 is no range of numbers
		"0,1" has a quote
		\xe2\x80\x9c0,1\xe2\x80\x9d a curly quote (U+201C)
		0,\xe2\x80\x8b1 an invisible character (U+200B)
		0,\xc2\xa01 a no-break space (U+00A0)
		0\xe2\x80\x933 a typographic dash (U+2013)
		-rpi-2 starts with -
		0;1 not a plain comma
		3-0 runs backwards
		0-3,2 '2' is given twice
		0-4096 more than 4096 labels
	EOF
	shows "$S" slots 3,4
}

test_any_label_can_be_written() {
	ok ksem create "$S" --labels '0-3,$GPUS,-rpi-2,[a]*'
	shows "$S" slots '0-3,$GPUS,-rpi-2,[a]*'
	ok ksem set "$S" --labels 4
	prints 4 ksem run "$S" printenv KSEM_SLOTS
	refuses 2 'a second --labels' ksem set "$S" --slots a --labels b
}

test_a_stray_word_is_the_cause() {
	refuses 2 "unexpected argument 'b'; if 'b' is a label, join" ksem create "$S" --slots a b
	refuses 2 "unexpected argument 'now'" ksem create "$S" --slots 0,1 --mode 666 now
	[[ $err != *label* ]] || fail "$err"
}

test_options_have_only_whole_names() {
	ok ksem create "$S" --slots 0,1
	refuses 2 "unknown option '--slot'; did you mean --slots" ksem set "$S" --max-hold 1h --slot 0
	shows "$S" slots,max_hold '0,1 '
	refuses 125 "unknown option '--time'; did you mean --timeout (give up" \
		ksem run --time 1h "$S" touch ran
	refuses 2 "unknown option '--js'; did you mean --json" ksem list --js
	refuses 2 "unknown option '--LIMIT'; did you mean --limit" ksem set "$S" --LIMIT=1
	refuses 2 "unknown option '--bl'; did you mean --block" ksem gate add g "$S" /dev/none --bl never
	shows "$S" grants 0
}

test_durations() {
	local typed

	ok ksem create "$S" --limit 1 --max-hold 1h30m --rate 10/min --order FAIR
	shows "$S" options order=fair,max-hold=90m,rate=10/1m
	for typed in 90min '1 hour 30 mins' 1.5H 5400; do
		ok ksem create "$S" --limit 1 --max-hold "$typed" --rate 10/60sec --order fair
	done
	for typed in 1h30 30m1h 1M 1:30:00 h; do
		refuses 2 "such as 30s, 1.5h or 1h30m, not '$typed'" ksem set "$S" --max-hold "$typed"
	done
}

test_a_no_break_space_is_named() {
	local cause='a no-break space (U+00A0)'

	refuses 2 "$cause" ksem "list$NBSP$S"
	refuses 2 "$cause" ksem create "$S$NBSP--limit" 1
	refuses 2 "$cause" ksem create "$S" "--limit${NBSP}1"
	refuses 2 "$cause" ksem create "$S" --limit "1$NBSP"
	refuses 1 "$cause" ksem create "$S" --limit 1 --group "root$NBSP"
	refuses 125 "$cause" ksem run "$S${NBSP}true"
	refuses 1 "$cause" ksem apply - <<<"${NBSP}create $S --limit 1"
	refuses 2 'a carriage return' ksem create "$S" --slots $'0,1\r'
	refuses 2 'a typographic dash' ksem create "$S" $'\xe2\x80\x93limit' 1
}

run_tests "$@"
