#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# kill, and the end of a job under --max-hold.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own variables; job.sh sets ours

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"
# shellcheck source=selftests/command/job.sh
. "$(dirname "$0")/job.sh"

test_the_next_job_enters_after_the_last_process() {
	local option

	pool
	for option in --quiet --no-fork; do
		launch "$DETACH_DEAF wait" $option "$S"
		follow
		hold_id
		ok as "$ALICE" ksem kill --grace 200ms "$S" "$id"
		finish "$next" 0
	done
}

test_a_job_whose_command_has_exited() {
	pool
	launch "$DETACH sleep infinity &" "$S"
	finish "$front" 0
	hold_id
	ok as "$ALICE" ksem kill "$S" "$id"
	ok ksem run -n "$S" sh -c ': </dev/ksem-witness'
}

test_stopped_processes_get_the_signal_and_need_no_grace() {
	local option

	pool
	for option in --quiet --no-fork; do
		launch "$DETACH wait" $option "$S"
		kill -STOP -- -"$front" "$worker"
		await eval 'capture ksem who -rno stopped "$S"; [ "$out" = yes ]'
		hold_id
		ok ksem kill --signal HUP --grace 1d "$S" "$id"
		shows "$S" held 0
		finish "$front" 129
		has_ended "$worker" || fail 'the worker lives'
	done 2>/dev/null
	refuses 1 "no hold or request has id $id" ksem kill "$S" "$id"
}

COUNT_TERM='trap "echo TERM" TERM; '$DETACH_DEAF' while :; do wait; done'

test_a_nested_job_gets_the_signal_once() {
	pool
	launch "$COUNT_TERM" --limit 1 "$S.outer" ksem run "$S"
	follow
	ok ksem kill --grace 0.7 --user "$ALICE" "$S.outer"
	finish "$front" 137
	[[ $out = TERM$'\n'"ksem: $S.outer: root ended the job with 'ksem kill', after "*([0-9.])s ]] || fail "$out"
	finish "$next" 0
}

test_a_job_may_kill_itself() {
	ok ksem create "$S" --limit 1
	expect 143 ksem run "$S" sh -c 'ksem kill --grace 1d --user 0 "$1"; sleep infinity' - "$S"
}

test_it_takes_the_callers_own_rights() {
	pool --owner "$BOB"
	launch "$DETACH wait" "$S"
	hold_id
	refuses 1 "process $command is another user's" as "$BOB" ksem kill "$S" "$id"
	is_sleep "$worker" || fail 'the worker has gone'
	ok ksem kill --user "$ALICE" "$S"
	shows "$S" held 0
}

test_users_cancel_their_own_jobs() {
	local user waiters=0

	pool
	launch "$DETACH wait" "$S"
	for user in "$ALICE" "$BOB" "$ALICE"; do
		start become "$user" ksem run "$S" sh -c ': >ran.$$'
		await_counts "$S" 1 $((++waiters))
	done
	ok as "$ALICE" ksem kill --user "$ALICE" --waiting "$S"
	finish "$job" 125
	contains "$out" 'the request was revoked'
	refuses 1 '1 of the waiting requests' as "$ALICE" ksem kill --waiting "$S"
	prints "holding $ALICE"$'\n'"waiting $BOB" ksem who -rno state,uid "$S"
	ok as "$ALICE" ksem kill --user "$ALICE" "$S"
	ok ksem wait "$S"
	equal "$(stat -c %u ran.*)" "$BOB"
}

test_ending_a_wait_spares_the_process_that_it_was_for() {
	local shell

	ok ksem create "$S" --limit 0
	start exec sleep infinity
	shell=$job
	start exec ksem acquire --pid "$shell" "$S"
	await_counts "$S" 0 1
	id_of "$S" "$shell"
	ok ksem kill "$S" "$id"
	finish "$job" 1
	is_sleep "$shell" || fail 'the shell has gone'
}

test_bad_usage() {
	refuses 2 'ID is missing' ksem kill "$S"
	refuses 2 'ID' ksem kill "$S" first
	refuses 2 --grace ksem kill --grace soon "$S" 1
	refuses 1 'no such user' ksem kill --user no-such-user "$S"
	refuses 1 'no such semaphore' ksem kill "$S" 1
}

# start_clock UID: gives the running job a short time limit, which that user sets. A hold gets
# its terms with any grant, so the limit cannot run out before the test has set the job up.
start_clock() {
	ok ksem who -rno pid "$S"
	command=$out
	ok as "$1" ksem set "$S" --limit 2 --max-hold 0.5 --grace 0.5
	ok ksem acquire --pid "$command" "$S"
	ok as "$1" ksem set "$S" --limit 1 --max-hold unlimited
}

test_a_time_limit_ends_the_whole_job() {
	pool
	launch "$COUNT_TERM" "$S"
	start_clock 0
	ok ksem run "$S" sh -c ': </dev/ksem-witness' 2>/dev/null
	finish "$front" 137
	equal "$(grep -v ^ksem: <<<"$out")" TERM
	contains "$out" "ksem: $S: ksem ended the job at its time limit"
	shows "$S" expiries 1
}

test_an_ordinary_owners_limit_ends_other_users_leftovers() {
	pool --owner "$BOB"
	launch 'sleep infinity & echo $! >worker; wait' "$S"
	start_clock "$BOB"
	kill -HUP "$command" 2>/dev/null
	await_counts "$S" 0 0
	has_ended "$worker" || fail 'the worker lives'
}

# Lets Alice use the real sudo, in a mount namespace of the job's own.
launch_with_sudo() {
	rm -f worker
	mkdir -p etc
	cp -r /etc/{pam.d,passwd,group,nsswitch.conf,ld.so.cache} etc
	echo "alice:x:$ALICE:$ALICE::/:/bin/sh" >>etc/passwd
	echo "127.0.0.1 $HOSTNAME" >etc/hosts
	printf '%s required pam_permit.so\n' auth account session >etc/pam.d/sudo
	printf 'Defaults !fqdn, !syslog\nalice ALL=NOPASSWD: ALL\n' >etc/sudoers
	start exec unshare --mount sh -c 'mount --bind etc /etc && mount -t tmpfs none /mnt &&
		install -m 4755 /usr/bin/sudo /mnt && exec "$@"' - \
		setpriv --reuid "$ALICE" --regid "$ALICE" --clear-groups \
		ksem run "$S" /mnt/sudo sh -c "$DETACH_DEAF wait"
	front=$job
	pid_in worker
	admitted "$worker"
}

test_root_ends_a_descendant_that_sudo_started() {
	pool
	launch_with_sudo
	follow
	hold_id
	ok ksem kill --grace 200ms "$S" "$id"
	finish "$next" 0

	launch_with_sudo
	start_clock 0
	await is_gone "$front"
	ok ksem run -n "$S" sh -c ': </dev/ksem-witness'
}

run_tests "$@"
