#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# apply, and the format of ksem.conf.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

# applies LINE..
applies() {
	printf '%s\n' "$@" >conf
	ok ksem apply conf
}

test_creates_then_updates() {
	ok ksem create "$S.other" --limit 9
	applies "create $S --limit 2 --mode 0660 --owner $ALICE --group $TEAM --max-waiters 3" \
		"create $S.u --limit 4 --unowned --initial 1"
	shows "$S" limit,mode,owner,group,max_waiters "2 0660 $ALICE $TEAM 3"
	hold "$S"
	ok ksem release "$S.u"
	ok ksem apply conf
	shows "$S.u" free 2
	applies "create $S --slots a,b --per-slot 3 --owner $ALICE"
	shows "$S" limit,held,slots,mode,group,max_waiters '6 1 a,b 0664 root '
	applies "create $S --slots a,b,c --owner $ALICE"
	shows "$S" limit 3
	applies "create $S --limit 7 --owner $ALICE"
	shows "$S" limit,held,slots '7 1 '
	shows "$S.other" limit 9
}

test_makes_a_temporary_one_permanent() {
	hold --limit 1 "$S"
	ok ksem apply - <<<"create $S --limit 2"
	shows "$S" limit,held,temporary '2 1 no'
}

test_the_way_a_file_is_saved_changes_nothing() {
	local text

	for text in 'create N --limit 1\r\ncreate N.b --slots a#,b\r\n' \
		'# old Mac\rcreate N --limit 1\rcreate N.b --slots a#,b\r' \
		'\xef\xbb\xbfcreate N --limit 1\ncreate N.b --slots a#,b' \
		'\n \t\n\tcreate\tN  --limit\t1 \n\n  # it\x27s\ncreate N.b --slots a#,b # "one\n\n' \
		'create "N" --limit=\x271\x27\ncreate --slots \\a"#",\x27b\x27 N.b\n'; do
		printf '%b' "${text//N/$S}" >conf
		ok ksem apply conf
		prints $'1 \n2 a#,b' ksem list -rno limit,slots "$S" "$S.b"
		ok ksem remove "$S"
		ok ksem remove "$S.b"
	done
	prints '' ksem apply /dev/null
}

test_quotes_work_as_in_a_shell() {
	local word='"a\"\\\b$c"'\''\d"'\''\#'

	applies "create $S --slots $word"
	prints 'a"\\b$c\d"#' ksem run "$S" printenv KSEM_SLOTS
}

test_a_bad_line_stops_the_whole_file() {
	local cause line

	ok ksem create "$S.old" --limit 1
	while IFS='|' read -r cause line; do
		printf 'create %s --limit 2\r\n\r\ncreate %s --limit 1 --unowned\n%b\n' \
			"$S.old" "$S" "$line" >conf
		refuses 1 "ksem: conf:4: $cause" ksem apply conf
		contains "$err" 'nothing was applied'
	done <<-EOF
		an entry starts with 'create' or 'gate add', not 'ksem'|ksem create a --limit 1
		an entry starts with|gate remove a
		a: --limit must be a whole number|create a --limit two
		a: the size is missing|create a # --limit 1
		a: no such user 'no-one'|create a --limit 1 --owner no-one
		$S: already on line 3|create $S --limit 1
		a " quote is not closed|create a --slots "x
		the line ends in|create a \\x5c
		--help has no place|create --help
		a NUL byte|create a\\0 --limit 1
		more than 64 words|create $(seq -s ' ' 64)
		$S.none: no such semaphore|gate add $S $S.none /dev/null
		gate $S: $S is unowned|gate add $S $S /dev/null
		gate $S: conf is a regular file|gate add $S $S.old conf
	EOF
	shows "$S.old" limit 1
	expect 1 ksem list "$S"
}

test_every_bad_line_is_reported() {
	refuses 1 '-:1: ' ksem apply - <<<$'bad\n\nworse'
	contains "$err" '-:3: '
	refuses 1 'cannot read none: No such file' ksem apply none
	refuses 1 'Is a directory' ksem apply .
	refuses 1 'larger than 16 MiB' ksem apply /dev/zero
}

test_reads_etc_by_default() {
	echo "create $S --limit 5" >ksem.conf
	ok unshare -m sh -c 'mount --bind . /etc && exec ksem apply'
	shows "$S" limit 5
}

test_a_taken_name_is_made_anew() {
	ok as "$BOB" ksem create "$S" --limit 0 --mode 0666
	queue "$S"
	await_counts "$S" 0 1
	expect 0 ksem apply - <<<"create $S --limit 1 --owner $ALICE"
	contains "$err" "-:1: warning: $S: $BOB had taken the name"
	finish "$job" 125
	shows "$S" limit,owner "1 $ALICE"
}

test_a_change_of_kind_waits_until_it_is_idle() {
	hold --limit 1 "$S"
	printf '%s\n' "create $S --limit 2 --unowned" "create $S.next --limit 1" >conf
	refuses 1 "conf:1: $S: a change of --unowned" ksem apply conf
	shows "$S.next" limit 1
	ok ksem create "$S" --limit 1
	stop "$job"
	ok ksem apply conf
	shows "$S" limit,unowned '2 yes'
}

test_gates() {
	printf '%s\n' "gate add $S.gone $S /dev/no-such-device" \
		"gate add $S $S /dev/zero --block never" "create $S --limit 1 --owner $BOB" >conf
	expect 0 ksem apply conf
	contains "$err" "conf:1: warning: gate $S.gone: /dev/no-such-device is absent"
	ok ksem gate list -rno gate,name,device,block
	contains "$out" "$S $S /dev/zero never"
	applies "create $S --limit 2" "gate add $S $S /dev/null"
	shows "$S" limit,owner,gated '2 root yes'
	prints '' cat "/dev/ksem-gate/$S"
	refuses 1 "ksem gate remove $S" ksem remove --force "$S"
}

run_tests "$@"
