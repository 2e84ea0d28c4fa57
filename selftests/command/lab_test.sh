#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Kinds of board, drains, reservations, a job's own time limit, and what a waiter is told.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

SLOTS=(printenv KSEM_SLOTS)

# boards CREATE_ARGUMENT..
boards() {
	ok ksem create "$S" --labels rpi-1,rpi-2,bbb-1,bbb-2 --mode 0666 "$@"
}

# gate LABEL MINOR: a device of its own for that slot of $S.
gate() {
	ok mknod -m 666 "/dev/$S.$1" c 1 "$2"
	ok ksem gate add "$S.$1" "$S" "/dev/$S.$1" --slot "$1" --block always
}

has_logged() {
	slurp out "$1.log"
	[[ $out = *"$2"* ]]
}

test_each_name_has_its_own_choice() {
	boards
	ok ksem create "$S.gpu" --labels 0,1 --mode 0666
	prints bbb-1,0 as "$ALICE" ksem run --slot 'bbb-*' "$S,$S.gpu" "${SLOTS[@]}"
	prints 1,rpi-2 ksem run "$S.gpu=1,$S=*-2|bbb-1" "${SLOTS[@]}"
	prints bbb-1,rpi-1,0 ksem run "$S=bbb-*,$S=rpi-*,$S.gpu" "${SLOTS[@]}"
	prints bbb-2,rpi-1,rpi-2,bbb-1 ksem run "$S=bbb-2,$S:2=rpi-*,$S" "${SLOTS[@]}"
	refuses 125 "no slot 'jetson-*'" ksem run "$S=jetson-*" true
	refuses 125 'the slots of each kind' ksem run "$S=rpi-1,$S=rpi-1" true
	refuses 125 '--with is given twice' ksem run --with rpi-1 --with bbb-1 "$S:2" true
	refuses 125 "after $S= come labels" ksem run "$S=a||b" true
}

test_two_kinds_come_together_from_whichever_are_free() {
	local label holders=() both

	boards
	for label in rpi-1 bbb-1 rpi-2 bbb-2; do
		hold "$S=$label"
		holders+=("$job")
	done
	start exec ksem run "$S=rpi-*,$S=bbb-*" "${SLOTS[@]}"
	both=$job
	await_counts "$S" 4 2
	stop "${holders[2]}"
	shows "$S" held 3
	expect 75 ksem run -n "$S=rpi-*,$S=bbb-*" true
	stop "${holders[3]}"
	finish "$both" 0
	equal "$out" rpi-2,bbb-2
	shows "$S" held,waiters '2 0'
}

test_a_drained_slot_is_the_owners_alone() {
	local holder

	boards --owner "$BOB"
	gate rpi-2 3
	hold "$S=rpi-2"
	holder=$job
	refuses 1 'permission denied' as "$ALICE" ksem drain "$S" rpi-2
	refuses 1 "no slot 'x'" ksem drain "$S" rpi-1 x
	start become "$BOB" ksem drain "$S" rpi-2 --note 'SD card dead' --wait
	await is_watching "$job"
	stop "$holder"
	finish "$job" 0

	prints rpi-1,bbb-1 as "$ALICE" ksem run --slot rpi-1,rpi-2,bbb-1 "$S:2" "${SLOTS[@]}"
	refuses 75 "rpi-2 is drained by $BOB: SD card dead" as "$ALICE" ksem run -n "$S=rpi-2" true
	expect 75 as "$BOB" ksem run -n "$S=r*2" true
	prints "/dev/$S.rpi-2" as "$BOB" ksem run "$S=rpi-2" printenv KSEM_DEVICES
	ok as "$BOB" cat "/dev/$S.rpi-2"
	ok ksem drain "$S"
	refuses 0 'all of it is drained' ksem resume "$S" 'rpi-*'
	expect 75 ksem run -n "$S" true
	ok ksem resume "$S"
	ok as "$ALICE" ksem run -n "$S:4" true
}

test_apply_drains_and_never_resumes() {
	printf '%s\n' "drain $S b --note dead" "create $S --slots a,b,c" >conf
	prints "$S: create"$'\n'"$S: drain b" ksem apply -n conf
	prints "$S: create"$'\n'"$S: drain b" ksem apply conf
	ok ksem drain "$S" a
	prints '' ksem apply conf
	prints c ksem run "$S" "${SLOTS[@]}"
}

test_what_the_file_shows_to_be_wrong_stops_it() {
	local cause line

	ok ksem create "$S" --slots a,b
	node "$S"
	while IFS='|' read -r cause line; do
		printf '%s\n' "create $S --slots a" "gate add $S $S /dev/$S" "$line" >conf
		refuses 1 "$cause" ksem apply -n conf
		refuses 1 'nothing was applied' ksem apply conf
	done <<-EOF
		no slot b, only a|gate add $S.b $S /dev/absent --slot b
		no slot 'b'|drain $S b
		no place in a file|drain $S a --wait
	EOF
	shows "$S" slots,gated 'a,b no'
}

test_a_stored_file_with_two_gates_on_one_device_loads() {
	node "$S"
	printf '%s\n' "create $S --limit 1" "gate add $S $S /dev/$S" "gate add $S.b $S /dev/$S" >conf
	expect 0 ksem apply conf
	contains "$err" "gate $S.b: skipped"
	shows "$S" gated yes
}

test_a_reservation_is_for_all_of_its_users_sessions() {
	local waiter

	boards --max-hold 3h
	gate rpi-1 3
	refuses 1 'more than the 3h' as "$ALICE" ksem reserve --for 4h "$S"
	# A logout hangs up on the session, and then kills what is left of it.
	capture as "$ALICE" setsid -w sh -c 'ksem reserve --for 2h "$1=rpi-*"; trap "" HUP; kill -HUP 0; kill -KILL 0' - "$S"
	equal "$out" rpi-1
	prints "$ALICE rpi-1 reserve" ksem who -rno uid,slots,via "$S"
	ok as "$ALICE" setsid -w cat "/dev/$S.rpi-1"
	prints "/dev/$S.rpi-1" as "$ALICE" ksem run -n "$S" sh -c 'cat $KSEM_DEVICES && echo $KSEM_DEVICES'
	expect 0 as "$ALICE" ksem run "$S=bbb-*" "${SLOTS[@]}"
	equal "$out" bbb-1
	start become "$BOB" cat "/dev/$S.rpi-1"
	waiter=$job
	await_counts "$S" 1 1

	start become "$ALICE" ksem run "$S" sh -c ': >up; exec sleep infinity'
	await test -e up
	refuses 2 'no reservation' as "$BOB" ksem release "$S"
	refuses 0 'comes free once' as "$ALICE" ksem release "$S"
	shows "$S" held,waiters '1 1'
	kill "$job"
	finish "$waiter" 0
}

test_a_reservation_ends_at_its_time_with_all_that_uses_it() {
	local opener under bystander

	boards
	gate rpi-1 3
	gate bbb-1 5
	refuses 2 '--for DURATION' ksem reserve "$S"
	prints rpi-1 as "$ALICE" ksem reserve --for 1h "$S"
	start become "$ALICE" sh -c 'exec sleep infinity <"$1"' - "/dev/$S.rpi-1"
	opener=$job
	start become "$ALICE" sh -c 'exec sleep infinity <"$1"' - "/dev/$S.bbb-1"
	bystander=$job
	start become "$ALICE" ksem run "$S" sh -c ': >up; exec sleep infinity'
	under=$job
	admitted "$opener"
	admitted "$bystander"
	await test -e up
	ok ksem who -rno id "$S"
	ok as "$ALICE" ksem extend --from-now "$S" "${out%%$'\n'*}" 1ms
	finish "$opener" 143
	finish "$under" 143
	contains "$out" 'ksem ended the job at its time limit'
	await_counts "$S" 1 0
	is_sleep "$bystander" || fail 'a process on another slot was ended'
}

test_a_job_is_warned_on_its_terminal_and_told_why_it_ended() {
	ok ksem create "$S" --limit 1 --mode 0622 --max-hold 2h
	refuses 125 'more than the 2h' ksem run --max-hold 3h "$S" true
	start become "$ALICE" script -qefc "ksem run --max-hold 1h $S sh -c ': >up; sleep infinity' 2>log" /dev/null
	await test -e up
	ok as "$ALICE" ksem extend "$S" 1h
	refuses 1 'would pass its --max-hold of 2h' as "$ALICE" ksem extend "$S" 1m
	refuses 1 'you hold none' as "$BOB" ksem extend "$S" 1m
	ok ksem who -rno id "$S"
	ok ksem extend "$S" "$out" 1h
	ok ksem who -rno expires "$S"
	((${out%.*} > 10000)) || fail "only $out s are left"
	ok as "$ALICE" ksem extend --from-now "$S" 4m
	await has_logged "$job" "$S: the time limit is in"
	ok as "$ALICE" ksem extend --from-now "$S" 1ms
	finish "$job" 143
	contains "$(<log)" "$S: ksem ended the job at its time limit"
}

test_a_limit_holds_inside_another_hold() {
	ok ksem create "$S" --limit 1
	expect 143 ksem run "$S" ksem run --reentrant --max-hold 50ms "$S" sleep infinity
	contains "$err" 'at its time limit'
}

test_a_waiter_is_told_its_position_and_latest_start() {
	local holder first latest

	ok ksem create "$S" --labels a
	hold --max-hold 1h "$S"
	holder=$job
	start exec ksem run --max-hold 2h "$S" true
	await_counts "$S" 1 1
	start exec ksem run -v "$S" true
	first=$job
	await has_logged "$first" 'at the latest'
	[[ $out =~ position\ 2\;\ starts\ by\ ([^ ]*) ]] || fail "$out"
	latest=$(($(date -d "${BASH_REMATCH[1]}" +%s) - EPOCHSECONDS))
	((latest > 10700 && latest <= 10821)) || fail "in $latest s, not in three hours and two graces"
	start exec ksem run -v "$S" true
	await has_logged "$job" 'position 3'
	[[ $out != *latest* ]] || fail "a bound behind a job with no limit: $out"
	stop "$holder"
	finish "$first" 0
	contains "$out" 'wait began at 2' 'wait ended at 2' 'granted 1 permit on a, as id ' 'job ended at 2'
}

test_detached_jobs_start_in_order_and_outlive_the_session() {
	local ids

	ok ksem create "$S" --limit 0 --mode 0622
	ok as "$ALICE" sh -c 'echo before >all'
	capture as "$ALICE" setsid -w sh -c 'for i in 1 2 3 4 5; do
		echo "$(ksem run --detach --output all "$1" echo $i 2>&1)"; done; kill -KILL 0' - "$S"
	ids=$out
	prints "$ids" ksem who -rno id "$S"
	ok ksem set "$S" --limit 1
	ok ksem wait "$S"
	equal "$(xargs <all)" 'before 1 2 3 4 5'

	echo old >"ksem-$((${ids##*$'\n'} + 1)).out"
	ok ksem run -d "$S" sh -c 'echo out; echo err >&2'
	ids=$out
	refuses 125 'cannot write' ksem run -d -o no/such/file "$S" touch ran
	refuses 125 'more than its limit' ksem run -d "$S:2" true
	ok ksem wait "$S"
	equal "$(cat "ksem-$ids.out" "ksem-$ids.1.out" | xargs)" 'old out err'
	[ ! -e ran ] || fail 'a job ran with nowhere to write'
}

run_tests "$@"
