#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# watch, and the recipes of docs/events.md.
# shellcheck disable=SC2016 # jq expands its own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

# watch_as UID ARGUMENT..: as a member of root's group. Sets $watcher and $log.
watch_as() {
	start become "$1:0" ksem watch "${@:2}"
	watcher=$job log=$job.log
	await is_watching "$watcher"
}

# has_logged PART: sets $out to the log.
has_logged() {
	slurp out "$log"
	[[ $out = *"$1"* ]]
}

test_each_event_is_one_object() {
	local holder began=$EPOCHSECONDS

	ok ksem create "$S" --slots a --mode 0666
	watch_as "$BOB" --json "$S"
	start become "$ALICE" ksem run --no-fork --note $'"\n\xff\xe2\x80\xae' "$S" sleep infinity
	holder=$job
	admitted "$holder"
	expect 75 ksem run -w 1 "$S" true
	queue "$S"
	await_counts "$S" 1 1
	id_of "$S" "$job"
	ok ksem revoke "$S" "$id"
	queue "$S"
	await_counts "$S" 1 1
	kill -STOP "$job"
	await_counts "$S" 1 0
	stop "$job" "$holder"
	ok ksem acquire --pid $$ "$S"
	ok ksem release --pid $$ "$S"
	ok ksem set "$S" --max-hold 50ms
	expect 143 ksem run "$S" sleep infinity
	ok ksem remove "$S"
	await has_logged '"remove"'
	prints 'grant wait timeout wait revoke wait cancel exit grant release set grant expire exit remove' \
		jq -rs 'map(.event) | join(" ")' "$log"
	prints true jq -s --arg name "$S" --argjson pid "$holder" --argjson began "$began" '
		(.[7] | del(.time, .seconds, .id)) == {
			event: "exit", $name, $pid, user: "'"$ALICE"'", uid: '"$ALICE"',
			command: "sleep", note: "\"\n\ufffd\u202e", permits: 1, slots: "a",
			state: "holding", held: 0, waiters: 0, lost: null }
		and .[7].id == .[0].id and .[7].seconds > .[2].seconds and .[2].state == "waiting"
		and all(.time >= $began - 1 and .time <= now)
		and (map(keys) | unique | length) == 1 or .' "$log"
}

test_text_is_one_line_an_event() {
	ok ksem create "$S" --slots a,b
	LC_ALL=C.UTF-8 watch_as "$BOB" "$S"
	hold --note $'x\n\xe2\x80\xae' "$S:2"
	id_of "$S" "$job"
	await has_logged grant
	[[ $out = 2???-??-??' '??:??:??" grant   $S:2 [a,b] id $id waited 0.0s user root pid $job"* ]] ||
		fail "$out"
	contains "$out" '(sleep) x\x0a\xe2\x80\xae'
}

test_only_what_is_named_and_readable() {
	ok ksem create "$S.secret" --limit 1 --mode 0600
	ok ksem create "$S.other" --limit 1
	refuses 1 'needs read permission' as "$BOB" ksem watch "$S.secret"
	watch_as "$BOB"
	ok ksem run "$S.secret" true
	ok ksem run "$S.other" true
	await has_logged "exit    $S.other:"
	[[ $out != *secret* ]] || fail "$out"

	watch_as "$BOB" "$S.a" "$S.b"
	ok ksem run "$S.other" true
	ok ksem run --limit 1 "$S.a,$S.b" true
	await has_logged "exit    $S.a:"
	await has_logged "exit    $S.b:"
	contains "$out" "warning: $S.a: no such semaphore yet"
	[[ $out != *other* ]] || fail "$out"

	watch_as "$BOB" --private
	ok ksem run "$S.other" true
	ok as "$BOB" ksem run --private --limit 1 "$S" true
	await has_logged "exit    $S@$BOB:"
	[[ $out != *other* ]] || fail "$out"
}

test_a_name_is_followed_when_it_is_made_anew() {
	ok ksem create "$S" --limit 1
	watch_as "$BOB" "$S"
	kill -STOP "$watcher"
	ok ksem remove "$S"
	ok ksem create "$S" --limit 1
	kill -CONT "$watcher"
	await has_logged 'it was made anew'
	ok ksem set "$S" --limit 7
	await has_logged "set     $S limit 7"
}

test_a_stopped_watcher_delays_nobody_and_is_told() {
	local labels

	# Each grant and each exit takes about 100 KiB of the buffer.
	printf -v labels '%0200d,' {1..500}
	ok ksem create "$S" --slots "${labels%,}"
	watch_as "$BOB" --json "$S"
	kill -STOP "$watcher"
	for _ in {1..12}; do ok ksem run "$S:500" true; done
	ok ksem set "$S" --per-slot 2
	kill -CONT "$watcher"
	await grep -q '"lost":[0-9].*}$' "$log"
	prints 25 jq -s 'map(.lost // 1) | add' "$log"
}

test_it_ends_with_its_reader() {
	ok ksem create "$S" --limit 1
	ok timeout "$PATIENCE" bash -c 'ksem watch "$0" | true' "$S"
}

# A journal of its own, which only this test's processes can reach. Sets $inside.
start_journal() {
	start exec unshare -m sh -ec '
		mount -t tmpfs none /run
		mount -t tmpfs none /var/log
		mkdir -p /run/systemd/journald.conf.d /run/systemd/journal
		printf "[Journal]\nReadKMsg=no\nAudit=\nRuntimeMaxUse=4M\n" \
			>/run/systemd/journald.conf.d/test.conf
		echo 0123456789abcdef0123456789abcdef >/run/id
		mount --bind /run/id /etc/machine-id
		exec unshare -n /lib/systemd/systemd-journald'
	inside=(nsenter -m -t "$job" --wd="$PWD")
	await is_named "$job" systemd-journal
	await is_watching "$job"
}

journal_has() {
	capture "${inside[@]}" journalctl -qt ksem-watch -o cat
	[[ $out = *"$1"* ]]
}

test_who_used_which_gpu_last_night() {
	local unit=$KSEM_TOP/userspace/system/ksem-watch.service.in page=$KSEM_TOP/docs/events.md
	local command tag first lines

	read -ra command < <(sed -n 's|^ExecStart=@BINDIR@/||p' "$unit")
	tag=$(sed -n 's/^SyslogIdentifier=//p' "$unit")
	start_journal
	start exec "${inside[@]}" systemd-cat -t "$tag" "${command[@]}"
	await is_named "$job" ksem
	await is_watching "$job"

	ok ksem create "$S" --slots 0,1 --mode 0666
	ok ksem run --limit 1 "$S.other" true
	start become "$ALICE" ksem run --no-fork "$S:2" sleep infinity
	first=$job
	admitted "$first"
	start become "$BOB" ksem run --no-fork --slot 1 "$S" true
	await_counts "$S" 2 1
	expect 75 as "$BOB" ksem run -w 1 "$S" true
	stop "$first"
	finish "$job" 0
	ok ksem remove "$S"
	await journal_has "\"name\":\"$S\",\"id\":null"

	# The page's own commands. Only the hours are chosen here, once it has chosen its own.
	{
		sed -n '/^```bash$/,/^```$/{/^```/!p}' "$page"
		echo "name=$S from=\$((EPOCHSECONDS - 3600)) to=\$((EPOCHSECONDS + 1))"
		sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page"
		echo 'to=$from; ended'
	} >recipe
	ok "${inside[@]}" bash -eo pipefail recipe
	mapfile -t lines <<<"$out"
	[[ ${#lines[@]} = 4 && ${lines[0]} = $'0,1\t'$ALICE$'\t'???' '??:??$'\t'[0-9]$'\tsleep' &&
		${lines[1]} = $'1\t'$BOB$'\t'*$'\ttrue' &&
		${lines[2]} = "$ALICE: 1 requests, 0 timed out, mean 0, longest 0" &&
		${lines[3]} = "$BOB: 2 requests, 1 timed out, mean "[1-9]*', longest '[1-9]* ]] ||
		fail "$out"
}

run_tests "$@"
