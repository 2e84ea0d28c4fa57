#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# apply, and the format of ksem.conf.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

# applies LINE..
applies() {
	printf '%s\n' "$@" >conf
	ok ksem apply conf
}

# changes TEXT: a dry run of conf prints TEXT and changes nothing; then a real one prints it too.
changes() {
	local before

	ok ksem list -J
	before=$out
	prints "$1" ksem apply --dry-run conf
	prints "$before" ksem list -J
	prints "$1" ksem apply conf
	prints '' ksem apply conf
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
	shows "$S" limit,held,slots,mode,group,max_waiters '6 1 a,b 0660 root '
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

	expect 0 ksem apply - <<<"create $S --slots $word"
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
		an entry starts with 'create', 'gate add' or 'drain', not 'ksem'|ksem create a --limit 1
		an entry starts with|gate remove a
		a: --limit must be a whole number|create a --limit two
		a: the size is missing|create a # --limit 1
		a: --grace needs --max-hold|create a --limit 1 --grace 5
		--private has no place|create a --limit 1 --private
		a: unexpected argument '1,'; if '1,' is a label|create a --slots 0, 1, 2
		write 'create', 'gate add' and 'drain' in lower case|gate ADD a a /dev/null
		a: unknown option '--limit|create a --limit\\xc2\\xa01
		$S: already on line 3|create $S --limit 1
		a " quote is not closed|create a --slots "x
		the line ends in|create a \\x5c
		--help has no place|create --help
		a NUL byte|create a\\0 --limit 1
		more than 64 words|create $(seq -s ' ' 64)
		gate $S: $S is unowned|gate add $S $S /dev/null
	EOF
	shows "$S.old" limit 1
	expect 1 ksem list "$S"
}

test_an_entry_that_cannot_be_applied_stops_only_itself() {
	node "$S"
	printf '%s\n' "create $S.a --limit 1 --group no-one" "create $S --limit 2" \
		"create $S.b --limit 1 --owner no-one" "gate add $S.a $S.a /dev/null" \
		"gate add $S.b $S conf" "gate add $S $S /dev/$S" >conf
	expect 1 ksem apply --dry-run conf
	contains "$err" '4 of its entries would fail'
	expect 1 ksem list "$S"
	expect 1 ksem apply conf
	contains "$err" "conf:1: $S.a: no such group 'no-one'" "conf:3: $S.b: no such user" \
		"conf:4: $S.a: no such semaphore" "conf:5: gate $S.b: conf is a regular file" \
		'4 of its entries failed; the others were applied'
	shows "$S" limit,gated '2 yes'
}

test_a_failed_entry_does_not_gate_a_taken_name() {
	ok as "$BOB" ksem create "$S" --limit 1
	printf '%s\n' "create $S --limit 1 --group no-one" "gate add $S $S /dev/null" >conf
	refuses 1 "conf:2: gate $S: not added, since line 1" ksem apply conf
	shows "$S" gated no
}

test_says_what_it_changes() {
	printf '%s\n' "create $S --slots 0,1,2" "create $S.b --limit 1" >conf
	changes "$S: create"$'\n'"$S.b: create"
	ok ksem set "$S" --slots 0,1 --mode 0600
	changes "$S: slots '0,1' -> '0,1,2'"$'\n'"$S: mode 0600 -> 0660"
}

test_queue_and_time_settings_come_and_go() {
	local columns=order,per_user,max_hold,grace,rate,rate_period,burst,inherit

	ok ksem create "$S" --limit 4
	echo "create $S --limit 4 --order fair --per-user 2 --max-hold 1.5h --grace 1m" \
		'--rate 3/m --burst 5' >conf
	changes "$S: order fifo -> fair
$S: per-user unlimited -> 2
$S: max-hold unlimited -> 90m
$S: grace 10s -> 1m
$S: rate unlimited -> 3/1m
$S: burst the rate's N -> 5"
	shows "$S" $columns 'fair 2 5400.000 60.000 3 60.000 5 no'
	applies "create $S --limit 4 --max-hold 1.5h --rate 3/m"
	shows "$S" $columns 'fifo  5400.000 10.000 3 60.000 3 no'
	applies "create $S --limit 4"
	shows "$S" $columns 'fifo       no'
}

test_a_change_of_rank_waits_until_it_is_idle() {
	ok ksem create "$S" --limit 1
	hold "$S"
	echo "create $S --limit 2 --rank -3" >conf
	expect 1 ksem apply conf
	contains "$err" 'a change of --rank means making it anew, but it is in use'
	shows "$S" limit,rank '2 0'
	stop "$job"
	changes "$S: remove, for a change of --rank"$'\n'"$S: create"
	shows "$S" limit,rank '2 -3'
}

test_what_a_command_line_refuses_is_taken_as_written() {
	local label number=0 labels=(4 0:3 '/dev/ttyUSB*' '=0,1' '$GPUS' '[0,1]' '“0,1”' $'0,\xc2\xa01'
		-rpi-2 1-3 '0;1;2' '0-3,2' 0-5000 3-0 '0-3,$X' '0-3 --per-slot 1048576')

	for label in "${labels[@]}"; do
		echo "create $S.$((++number + 10)) --slots $label"
	done >conf
	echo "create $S --slots a --slots b" >>conf
	expect 0 ksem apply conf
	for ((number = 1; number <= ${#labels[@]}; number++)); do
		contains "$err" "conf:$number: warning: $S.$((number + 10)): the labels are taken as they are"
	done
	contains "$err" "warning: $S: only the last --slots counts" 'a no-break space'
	ok ksem list -J
	prints "$(printf '%s\n' b "${labels[@]% --*}")" \
		jq -r ".semaphores[] | select(.name | startswith(\"$S\")).slots" <<<"$out"
}

test_ranges_are_read_as_on_a_command_line() {
	node "$S"
	applies "create $S.a --slots {0..3}" "create $S.b --slots cuda:0-1" \
		"create $S.c --labels 0-3" "create $S.d --slots 0-3" "gate add $S $S.d /dev/$S --slot 0-3"
	prints $'0,1,2,3\ncuda:0,cuda:1\n0-3\n0-3' ksem list -rno slots "$S".{a,b,c,d}
}

# loads RELEASE: RELEASE.conf is as that release took it, and RELEASE.list is what it must make.
loads() {
	local stored=$KSEM_TOP/selftests/command/$1 name

	for name in a b c; do node "$S.$name"; done
	sed "s/NAME/$S/g" "$stored.conf" >conf
	expect 0 ksem apply conf
	! grep -v ': warning: ' <<<"$err" || fail 'those are no warnings'
	expect 0 ksem apply conf
	equal "$out" ''
	ksem list -rno name,limit,free,slots,per_slot,owner,group,mode,max_waiters,unowned,options >made
	ksem gate list -rno gate,name,device,block,share,timeout,slot >>made
	prints '' diff "$stored.list" <(sed -n "s/ *$//; s/$S/NAME/gp" made)
}

test_a_file_of_1_0_0_loads() {
	loads 1.0.0
}

test_a_file_of_1_1_0_loads() {
	loads 1.1.0
}

test_a_short_option_that_fits_two_is_pointed_out() {
	expect 0 ksem apply - <<<"create $S --limit 1 --max 5"
	contains "$err" '--max is read as --max-waiters, not --max-hold'
	shows "$S" max_waiters,max_hold '5 '
}

test_a_device_may_lack_its_directory() {
	node "$S"
	applies "create $S --limit 1" "gate add $S $S $S"
	ok ksem gate list -rno gate,device
	contains "$out" "$S /dev/$S"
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
	queue --shared "$S"
	await_counts "$S" 0 1
	expect 0 ksem apply - <<<"create $S --limit 1 --owner $ALICE"
	contains "$err" "-:1: warning: $S: $BOB had taken the name"
	finish "$job" 125
	shows "$S" limit,owner "1 $ALICE"
}

test_a_change_of_owner_evicts_nobody() {
	local line

	applies "create $S --slots a --owner $ALICE"
	hold "$S"
	for line in '--slots a' "--limit 1 --owner $BOB" "--slots a --owner $CAROL"; do
		applies "create $S $line"
		prints "$job" ksem who -rno pid "$S"
		expect 75 ksem run -n "$S" true
	done
	shows "$S" owner "$CAROL"
}

test_a_change_of_kind_waits_until_it_is_idle() {
	hold --limit 1 "$S"
	printf '%s\n' "create $S --limit 2 --unowned" "create $S.next --limit 1" >conf
	expect 1 ksem apply conf
	contains "$err" "conf:1: $S: a change of --unowned"
	shows "$S.next" limit 1
	ok ksem create "$S" --limit 1
	stop "$job"
	ok ksem apply conf
	shows "$S" limit,unowned '2 yes'
}

test_gates() {
	node "$S.a"
	node "$S.b"
	printf '%s\n' "gate add $S.gone $S /dev/no-such-device" \
		"gate add $S $S /dev/$S.a --block never" "create $S --limit 1 --owner $BOB" >conf
	expect 0 ksem apply conf
	contains "$err" "conf:1: warning: gate $S.gone: /dev/no-such-device is absent"
	ok ksem gate list -rno gate,name,device,block
	contains "$out" "$S $S /dev/$S.a never"
	applies "create $S --limit 2" "gate add $S $S /dev/$S.b"
	shows "$S" limit,owner,gated '2 root yes'
	prints '' cat "/dev/$S.b"
	refuses 1 "ksem gate remove $S" ksem remove --force "$S"
}

run_tests "$@"
