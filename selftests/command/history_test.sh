#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# history, usage and "wait ID", against a systemd-journald of the test's own.
# KSEM_THOROUGH adds a round with 100,000 entries.
# shellcheck disable=SC2016 # the jobs expand their own variables

[ -n "${OWN_MOUNTS:-}" ] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@"

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

SOCKET=/run/systemd/journal/socket

start_journal() {
	local directory

	mkdir -p /run/systemd /run/log
	for directory in /run/systemd /run/log /var/log; do
		mount -t tmpfs -o mode=755 none "$directory"
	done
	echo 0123456789abcdef0123456789abcdef >"$scratch/machine-id"
	mount --bind "$scratch/machine-id" /etc/machine-id
	mkdir -p /var/log/journal /run/systemd/journal /run/systemd/journald.conf.d
	: >/run/systemd/journal/flushed
	printf '%s\n' '[Journal]' ReadKMsg=no Audit=no RateLimitBurst=0 ForwardToSyslog=no \
		SystemMaxUse=200M SystemKeepFree=0 >/run/systemd/journald.conf.d/test.conf
	/lib/systemd/systemd-journald &>"$scratch/journald.log" &
	journald=$!
	trap 'kill -KILL $journald; rm -rf "$scratch"' EXIT
	disown
	await test -S $SOCKET
}

# send COUNT FIELD..: entries like those of ksem.
send() {
	/usr/bin/python3 -Sc 'import _socket as s, sys
out = s.socket(s.AF_UNIX, s.SOCK_DGRAM)
entry = "".join(field + "\n" for field in sys.argv[3:]).encode()
for _ in range(int(sys.argv[2])):
    out.sendto(entry, sys.argv[1])' $SOCKET "$1" MESSAGE_ID=6b73656d0f3c4b1e9a57d2c8e41b7a60 MESSAGE=x \
		"KSEM_NAME=$S" "${@:2}"
}

# send_as UID COUNT FIELD..
send_as() {
	as "$1" env SOCKET=$SOCKET S="$S" bash -c "$(declare -f send); send \"\$@\"" - "${@:2}"
}

# history_is TEXT ARGUMENT..
history_is() {
	capture ksem history -rn "${@:2}" "$S"
	[ "$out" = "$1" ]
}

test_a_sweep_leaves_its_results() {
	local good bad crashed killed cancelled

	ok ksem create "$S" --labels a --mode 0666
	ok as "$ALICE" ksem run -d "$S" sleep infinity
	killed=$out
	ok as "$ALICE" ksem run -d --note lr "$S" true "it's" $'\n\e'
	good=$out
	ok as "$ALICE" ksem run -d "$S" sh -c 'exit 3'
	bad=$out
	ok as "$ALICE" ksem run -d "$S" sh -c 'kill -USR1 $$'
	crashed=$out
	ok as "$ALICE" ksem run -d "$S" true
	cancelled=$out
	refuses 75 'has not ended' ksem wait -w 0 "$S" "$good"
	start become "$ALICE" ksem wait "$S" "$good" "$bad" "$crashed" "$killed" "$cancelled"
	ok ksem kill "$S" "$cancelled" "$killed"
	finish "$job" 3
	contains "$out" "job $bad failed: exit 3" "$crashed failed: SIGUSR1" "$killed failed: killed by root" \
		"$cancelled failed: cancelled"
	ok as "$ALICE" ksem wait "$S" "$good"

	ok as "$ALICE" ksem history --json --since 1h "$S"
	prints "[\"$ALICE\",\"a\",\"$PWD\",\"true 'it'\\\\''s' '\\n\\u001b'\",\"lr\",0,true,\"ksem-$good.out\"]" \
		jq -c ".jobs[] | select(.id == $good) | [.user, .slots, .directory, .command, .note, .status,
			.wait > .run, .output]" <<<"$out"
	ok ksem history --failed -rno id "$S"
	equal "$(sort <<<"$out" | xargs)" "$killed $bad $crashed $cancelled"
	prints '' ksem history --since 2999-01-01 -rn "$S"
	refuses 2 '--since must be' ksem history --since soon
}

test_users_see_their_own_and_cannot_speak_for_others() {
	ok ksem create "$S" --limit 1 --mode 0666
	ok as "$ALICE" ksem run -d "$S" true secret
	id=$out
	ok as "$ALICE" ksem wait "$S" "$id"
	ok send_as "$BOB" 1 "_UID=$ALICE" "KSEM_ID=$id" KSEM_COMMAND=forged KSEM_STATUS=9 KSEM_FAILED=1
	await history_is "$ALICE true\\x20secret"$'\n'"$BOB forged" -o uid,command
	prints forged as "$BOB" ksem history -rno command "$S"
	prints '' as "$CAROL" ksem history -rno command "$S"
	ok as "$ALICE" ksem wait "$S" "$id"
	refuses 1 'several users' ksem wait "$S" "$id"
}

test_usage_sums_devices_and_waits() {
	local hour=3600000000 history

	ok send_as "$ALICE" 2 "KSEM_HOLDS=$S:2:2000000:a,b other:1:1000000:" KSEM_RUN_USEC=$hour KSEM_WAIT_USEC=5000000
	ok ksem create "$S" --labels a --per-slot 2 --mode 0666
	expect 143 as "$BOB" ksem run --max-hold 100ms "$S" sleep infinity
	await history_is time-limit --user "$BOB" -o result
	prints "$S $ALICE 2 0 4.00 10.0 5.0" ksem usage -rn --user "$ALICE" "$S"
	ok ksem usage -rno device_hours --since 30m --user "$ALICE" "$S"
	[[ $out = 2.00 || $out = 1.[5-9]? ]] || fail "$out device-hours in the last half hour"
	ok ksem history --json --user "$BOB" "$S"
	history=$out
	ok ksem usage --json --user "$BOB" "$S"
	prints true jq -s '.[0].jobs[0].run / 7200 - .[1].usage[0].device_hours | fabs < 0.000001' <<<"$history$out"
}

test_a_stuck_journal_delays_no_job_and_loses_none() {
	local filler

	ok ksem create "$S" --limit 1
	kill -STOP "$journald"
	start eval 'S=$S.filler send 600'
	filler=$job
	await eval '[[ $(cat /proc/"$(pgrep -P $filler)"/stack 2>/dev/null) = *unix_wait_for_peer* ]]'
	capture timeout 5 ksem run "$S" sh -c 'exit 4'
	kill -CONT "$journald"
	equal "$status" 4
	await history_is 4 -o status
	finish "$filler" 0
}

test_without_a_journal_jobs_run_and_history_says_why() {
	local hidden=(unshare --mount sh -ec 'for each in $0; do mount -t tmpfs none $each; done; exec "$@"')

	ok ksem create "$S" --limit 1
	prints ran "${hidden[@]}" '/run/systemd /var/log' ksem run "$S" echo ran
	refuses 1 'no systemd journal' "${hidden[@]}" '/run/systemd /var/log' ksem history -n
	refuses 1 'only in memory' "${hidden[@]}" /var/log setpriv --reuid "$CAROL" ksem history -n
}

many_entries() {
	local start=$SECONDS

	ok send_as "$ALICE" 99999 "KSEM_HOLDS=$S:1:1000000:a" KSEM_RUN_USEC=36000000 KSEM_STATUS=0 KSEM_FAILED=0
	ok ksem create "$S" --limit 1 --mode 0666
	ok as "$ALICE" ksem run -d "$S" false
	id=$out
	echo "# written in $((SECONDS - start)) s"
	start=$SECONDS
	expect 1 as "$ALICE" ksem wait "$S" "$id"
	contains "$err" 'failed: exit 1'
	prints "$id" as "$ALICE" ksem history --failed -rno id "$S"
	echo "# the one failure found twice in $((SECONDS - start)) s"
	start=$SECONDS
	prints '100000 1 999.99' as "$ALICE" ksem usage -rno jobs,failed,device_hours "$S"
	echo "# all summed in $((SECONDS - start)) s"
}

start_journal
if [ -n "${KSEM_THOROUGH:-}" ]; then
	# shellcheck disable=SC2317 # run_tests calls it
	test_many_entries() { many_entries; }
	# shellcheck disable=SC2046 # one word for each test
	[ $# -gt 0 ] || set -- $(sed -n 's/^test_\([a-z_]*\)() .*/\1/p' "$0") many_entries
fi
run_tests "$@"
