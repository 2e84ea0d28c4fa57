#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# create, set, remove, wait and priority.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

test_create_has_defaults_and_ignores_the_umask() {
	umask 077
	prints '' as "$ALICE" ksem create "$S" --limit 3
	shows "$S" limit,held,free,owner,group,mode,temporary,unowned "3 0 3 $ALICE $ALICE 0660 no no"
}

test_create_takes_every_setting() {
	POSIXLY_CORRECT=1 ok ksem create --mode 640 --owner daemon "$S" --slots=a,b --per-slot 3 \
		--group "$TEAM" --max-waiters 7
	shows "$S" limit,slots,per_slot,owner,group,mode,max_waiters "6 a,b 3 daemon $TEAM 0640 7"
	refuses 1 "no such user 'no-one'" ksem create "$S.2" --limit 1 --owner no-one
	refuses 1 "no such group 'no-one'" ksem create "$S.2" --limit 1 --group no-one
}

test_create_takes_the_largest_of_everything() {
	local name

	printf -v name '%s%0*d' "$S" $((63 - ${#S})) 0
	ok ksem create "$name" --slots "$(seq -s, 4096)" --per-slot 256
	shows "$name" limit 1048576
	ok ksem run "$name:4096" printenv KSEM_SLOTS
	equal "$out" "$(seq -s, 4096)"
}

test_create_again_keeps_the_count() {
	ok ksem create "$S" --limit 2
	hold "$S"
	ok ksem create "$S" --limit 2
	shows "$S" held 1
}

test_create_says_what_differs() {
	ok ksem create "$S" --limit 2
	refuses 1 "$S: already exists" ksem create "$S" --limit 3 --mode 666 --owner "$BOB" \
		--group "$TEAM" --max-waiters 1
	contains "$err" 'limit is 2, not 3' 'mode is 0660, not 0666' "owner is root, not $BOB" \
		"group is root, not $TEAM" 'max-waiters is unlimited, not 1' 'ksem set'
	refuses 1 'it is not unowned' ksem create "$S" --limit 2 --unowned
	refuses 1 "slots are '', not 'a,b'" ksem create "$S" --slots a,b
	shows "$S" limit,mode '2 0660'
	ok ksem set "$S" --slots a,b
	ok ksem create "$S" --slots a,b
	refuses 1 'per-slot is 1, not 2' ksem create "$S" --slots a,b --per-slot 2
}

test_create_makes_a_temporary_one_permanent() {
	hold --limit 2 "$S"
	refuses 1 'limit is 2, not 1' ksem create "$S" --limit 1
	shows "$S" temporary yes
	ok ksem create "$S" --limit 2
	stop "$job"
	shows "$S" held,temporary '0 no'
}

test_set_keeps_what_is_omitted() {
	ok ksem create "$S" --limit 2 --mode 0660 --group "$TEAM" --max-waiters 5
	ok ksem set "$S" --limit 4
	shows "$S" limit,owner,group,mode,max_waiters "4 root $TEAM 0660 5"
	ok ksem set "$S" --owner "$BOB" --mode 0600 --max-waiters unlimited
	shows "$S" limit,owner,group,mode,max_waiters "4 $BOB $TEAM 0600 "
}

test_limit_0_pauses() {
	ok ksem create "$S" --limit 0
	refuses 75 paused ksem run -n "$S" true
	queue "$S:2"
	await_counts "$S" 0 1
	ok ksem set "$S" --limit 2
	admitted "$job"
}

test_shrink_fails_a_waiter_that_cannot_fit() {
	ok ksem create "$S" --limit 3
	hold "$S"
	queue "$S:3"
	await_counts "$S" 1 1
	ok ksem set "$S" --limit 2
	finish "$job" 125
	contains "$out" "$S: 3 permits are more than its limit of 2"
}

test_set_explains_a_size_that_does_not_suit() {
	ok ksem create "$S" --slots a,b --per-slot 524288
	refuses 1 "--slots '' --limit N" ksem set "$S" --limit 0
	refuses 1 'largest limit' ksem set "$S" --slots a,b,c
	refuses 1 'largest limit' ksem set "$S" --per-slot 524289
	shows "$S" slots,limit 'a,b 1048576'
	ok ksem set "$S" --per-slot 0
	shows "$S" slots,limit 'a,b 0'
	ok ksem set "$S" --slots '' --limit 5
	refuses 1 '--per-slot needs --slots' ksem set "$S" --per-slot 2
	shows "$S" slots,limit ' 5'
	ok ksem create "$S.u" --limit 1 --unowned
	refuses 1 'no holders, so no --slots' ksem set "$S.u" --slots a
}

test_inherit() {
	ok as "$ALICE" ksem create "$S" --limit 2
	refuses 1 "it belongs to $ALICE" as "$BOB" ksem set "$S" --limit 9 --inherit
	if [[ $(uname -r) = 5.10.* ]]; then
		refuses 1 'leave out --inherit' ksem set "$S" --limit 9 --inherit
		refuses 1 'leave out --inherit' ksem create "$S.u" --limit 1 --inherit
		shows "$S" limit,options '2 '
		return
	fi
	refuses 1 'needs CAP_SYS_NICE' as "$ALICE" ksem set "$S" --limit 9 --inherit
	refuses 1 'needs CAP_SYS_NICE' as "$ALICE" ksem create "$S.u" --limit 1 --inherit
	shows "$S" limit,options '2 '
	echo "create $S --limit 2 --owner $ALICE --group $ALICE --inherit" >conf
	prints "$S: inherit no -> yes" ksem apply conf
	shows "$S" inherit,options 'yes inherit=yes'
	ok ksem set "$S" --no-inherit
	shows "$S" inherit no
	ok ksem set "$S" --inherit
	sed -i 's/ --inherit//' conf
	prints "$S: inherit yes -> no" ksem apply conf
}

test_queue_and_time_settings() {
	local settings=(--order fair --per-user 2 --rank -1 --max-hold 2h --grace 500ms --rate 6/1m
		--burst 3) columns=order,per_user,rank,max_hold,grace,rate,rate_period,burst

	ok ksem create "$S" --limit 4 "${settings[@]}"
	shows "$S" $columns 'fair 2 -1 7200.000 0.500 6 60.000 3'
	ok ksem list "$S"
	contains "$out" OPTIONS \
		order=fair,per-user=2,rank=-1,max-hold=2h,grace=500ms,rate=6/1m,burst=3
	ok ksem create "$S" --limit 4 "${settings[@]}"
	refuses 1 'order is fair, not fifo' ksem create "$S" --limit 4
	contains "$err" 'rank is -1, not 0' 'max-hold is 2h, not unlimited' "'ksem remove' it first"
	ok ksem set "$S" --order any --max-hold 1d --burst 4
	shows "$S" $columns 'any 2 -1 86400.000 0.500 6 60.000 4'
	ok ksem set "$S" --per-user unlimited --max-hold unlimited --rate unlimited
	shows "$S" options order=any,rank=-1
}

test_set_explains_a_setting_that_does_not_suit() {
	ok as "$ALICE" ksem create "$S" --limit 2
	refuses 1 'its rank, 0, is fixed' ksem set "$S" --limit 9 --rank 1
	refuses 1 '--grace needs --max-hold' ksem set "$S" --limit 9 --grace 5
	refuses 1 '--burst needs --rate' ksem set "$S" --limit 9 --burst 5
	shows "$S" limit,options '2 '
	ok ksem create "$S.u" --limit 1 --unowned
	refuses 1 'no holders, so no --per-user' ksem set "$S.u" --per-user 1
}

test_set_waits_for_a_dropped_slot() {
	local first second

	ok ksem create "$S" --slots 0,1,2
	hold "$S"
	first=$job
	hold "$S"
	second=$job
	refuses 75 'timed out before its holders fit' ksem set "$S" --slots 0,2 -w 50ms
	shows "$S" slots 0,2
	start exec ksem set "$S" --slots 0,3 --wait
	await is_watching "$job"
	stop "$second"
	finish "$job" 0
	is_gone "$first" && fail 'the other holder has gone'
	shows "$S" slots,held '0,3 1'
}

test_too_many_dropped_slots_are_named() {
	ok ksem create "$S" --slots 1-4096
	hold "$S:4096"
	ok ksem set "$S" --slots a
	hold "$S"
	refuses 1 'still held on slots that were dropped' ksem set "$S" --slots b
	shows "$S" slots a
}

test_set_waits_for_each_bound() {
	ok ksem create "$S" --slots a,b --per-slot 3
	hold --slot a "$S:2"
	expect 75 ksem set "$S" --per-slot 1 -w 0
	ok ksem set "$S" --per-slot 2 -w 0
	expect 75 ksem set "$S" --per-user 1 -w 0
	ok ksem set "$S" --per-user 2 -w 0
	stop "$job"
	ok ksem set "$S" --slots '' --limit 2
	hold "$S:2"
	start exec ksem set "$S" --limit 1 --wait
	await is_watching "$job"
	ok ksem remove --force "$S"
	finish "$job" 1
	contains "$out" 'the semaphore was removed'
}

test_wait_returns_when_nobody_holds_or_awaits() {
	local holder waiter

	ok ksem create "$S" --limit 1 --mode 0664
	ok as "$BOB" ksem wait "$S"
	hold "$S"
	holder=$job
	refuses 75 "still in use: 1 of 1 held by sleep (pid $holder" ksem wait -w 50ms "$S"
	ok ksem set "$S" --limit 0
	queue "$S"
	waiter=$job
	await_counts "$S" 1 1
	stop "$holder"
	expect 75 ksem wait -qw 0 "$S"
	equal "$err" ''
	start become "$BOB" ksem wait "$S"
	await is_watching "$job"
	stop "$waiter"
	finish "$job" 0
	ok ksem set "$S" --mode 0600
	refuses 1 'needs read permission' as "$BOB" ksem wait "$S"
}

test_wait_outlasts_a_temporary_semaphore() {
	local holder

	hold --limit 1 "$S"
	holder=$job
	start exec ksem wait "$S"
	await is_watching "$job"
	stop "$holder"
	finish "$job" 0
	refuses 1 "$S: no such semaphore" ksem wait -q "$S"
	contains "$err" --missing-ok
	ok ksem wait --missing-ok "$S"
}

test_priority_reorders_the_queue() {
	local first second

	ok as "$CAROL" ksem create "$S" --limit 0 --mode 0666
	start become "$ALICE" ksem run --no-fork --shared "$S" true
	await_counts "$S" 0 1
	id_of "$S" "$job"
	first=$id
	start become "$BOB" ksem run --no-fork --shared "$S" true
	await_counts "$S" 0 2
	id_of "$S" "$job"
	second=$id
	refuses 1 "the rest is for its owner, $CAROL" as "$BOB" ksem priority "$S" "$second" 1
	refuses 1 'permission denied' as "$BOB" ksem priority "$S" "$first" -1
	ok as "$ALICE" ksem priority "$S" "$first" -10
	prints "$second 0"$'\n'"$first -10" ksem who -rno id,priority "$S"
	ok as "$CAROL" ksem priority "$S" "$first" 100
	prints "$first 100"$'\n'"$second 0" ksem who -rno id,priority "$S"
	refuses 1 'no waiting request has id 0' ksem priority "$S" 0 1
}

test_private_names_are_each_user_s_own() {
	ok as "$ALICE" ksem create --private "$S" --slots a,b
	ok as "$BOB" ksem create --private "$S" --limit 1
	ok as "$BOB" ksem set --private "$S" --limit 5
	prints "$S@$ALICE 2 0600" as "$ALICE" ksem list --private -rno name,limit,mode
	prints 5 as "$BOB" ksem list --private -rno limit "$S"
	prints $'a\nb' as "$ALICE" ksem slots --private -rno slot "$S"
	start become "$BOB" ksem run --no-fork --private "$S" sleep infinity
	admitted "$job"
	prints "$job" as "$BOB" ksem who --private -rno pid "$S"
	expect 75 as "$BOB" ksem wait --private -w 0 "$S"
	ok as "$ALICE" ksem metrics --private
	[[ $out = *"$S@$ALICE"* && $out != *"$S@$BOB"* ]] || fail "$out"
	ok as "$ALICE" ksem remove --private "$S"
	ok ksem create "$S@$ALICE" --owner "$BOB" --limit 1 --mode 0666
	refuses 1 "it belongs to $BOB, so it is not private" as "$ALICE" ksem create --private "$S" \
		--limit 1 --mode 0666
}

test_remove_is_refused_while_in_use() {
	local holder

	ok ksem create "$S" --limit 1
	hold "$S"
	holder=$job
	queue "$S"
	await_counts "$S" 1 1
	refuses 1 "$S: in use: 1 of 1 held by sleep (pid $holder, root), 1 waiting" ksem remove "$S"
	contains "$err" --force
	ok ksem remove "$S" --force
	finish "$job" 125
	contains "$out" "$S: the semaphore was removed"
	is_named "$holder" sleep || fail 'the holder has gone'
	ok ksem create "$S" --limit 1
	ok ksem run -n "$S" true
	ok ksem remove "$S"
	refuses 1 'no such semaphore' ksem remove "$S"
}

test_a_missing_name_is_a_failure() {
	local words

	for words in "set $S --limit 1" "who $S" "acquire --pid $$ $S" "release --pid $$ $S" \
		"revoke $S 1" "priority $S 1 1" "slots $S" "gate add $S $S /dev/null"; do
		# shellcheck disable=SC2086 # several words
		refuses 1 "$S: no such semaphore" ksem $words
	done
	refuses 125 "ksem create $S" ksem run "$S" true
}

run_tests "$@"
