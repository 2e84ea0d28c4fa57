#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# create, set and remove.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

test_create_has_defaults_and_ignores_the_umask() {
	umask 077
	prints '' as "$ALICE" ksem create "$S" --limit 3
	shows "$S" limit,held,free,owner,group,mode,temporary,unowned "3 0 3 $ALICE $ALICE 0664 no no"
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
	contains "$err" 'limit is 2, not 3' 'mode is 0664, not 0666' "owner is root, not $BOB" \
		"group is root, not $TEAM" 'max-waiters is unlimited, not 1' 'ksem set'
	refuses 1 'it is not unowned' ksem create "$S" --limit 2 --unowned
	refuses 1 "slots are '', not 'a,b'" ksem create "$S" --slots a,b
	shows "$S" limit,mode '2 0664'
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

test_shrink_evicts_nobody_and_growth_admits() {
	local holders=() first second

	ok ksem create "$S" --limit 4
	for _ in 1 2 3 4; do
		hold "$S"
		holders+=("$job")
	done
	ok ksem set "$S" --limit 2
	shows "$S" limit,held,free '2 4 0'
	queue "$S"
	first=$job
	await_counts "$S" 4 1
	stop "${holders[@]:0:2}"
	shows "$S" held,waiters '2 1'
	stop "${holders[2]}"
	admitted "$first"
	queue "$S"
	second=$job
	await_counts "$S" 2 1
	ok ksem set "$S" --limit 3
	shows "$S" held,waiters '3 0'
	admitted "$second"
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
	refuses 1 'it has no slots' ksem set "$S" --per-slot 2
	shows "$S" slots,limit ' 5'
	ok ksem create "$S.u" --limit 1 --unowned
	refuses 1 'unowned semaphore has no slots' ksem set "$S.u" --slots a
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
		"revoke $S 1" "gate add $S $S /dev/null"; do
		# shellcheck disable=SC2086 # several words
		refuses 1 "$S: no such semaphore" ksem $words
	done
	refuses 125 "ksem create $S" ksem run "$S" true
}

run_tests "$@"
