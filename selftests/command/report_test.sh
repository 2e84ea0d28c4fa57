#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# list, who, slots and metrics.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

# check_json PYTHON FILE..: run PYTHON with the files, parsed strictly, in `files`.
check_json() {
	ok python3 -I -S -c "import json, sys
files = [json.loads(open(name, 'rb').read().decode()) for name in sys.argv[1:]]
$1" "${@:2}"
}

test_list_layouts() {
	ok ksem create "$S.b" --slots x,y
	ok ksem create "$S.a" --limit 10
	printf -v heading '%-*s' $((${#S} + 2)) NAME
	prints "$heading LIMIT HELD FREE WAITERS OWNER GROUP MODE SLOTS
$S.a    10    0   10       0 root  root  0660 
$S.b     2    0    2       0 root  root  0660 x,y" ksem list "$S.b" "$S.a" "$S.b"
	prints $'FREE NAME\n10 '"$S.a" ksem list "$S.a" --raw --output Free,NAME
	prints "$S.b 2 0 2 0 root root 0660 x,y 1" ksem list --noheadings -r -o +per_slot "$S.b"
	ok ksem list
	prints "$out" ksem
	expect 1 ksem list -rno name "$S.a" "$S.none"
	equal "$out" "$S.a"
	contains "$err" "$S.none: no such semaphore"
}

test_json_of_holders_and_waiters() {
	local pids=()

	ok ksem create "$S.a" --slots x,y
	ok ksem create "$S.b" --limit 1
	ksem who --json "$S.a" >nobody
	hold "$S.a:2"
	pids+=("$job")
	hold --note n "$S.b"
	pids+=("$job")
	queue "$S.a:2"
	pids+=("$job")
	await_counts "$S.a" 2 1
	queue "$S.a"
	pids+=("$job")
	await_counts "$S.a" 2 2
	ksem who --json >requests
	ksem --json >list
	ksem list -J -o held "$S.b" >chosen
	check_json "
nobody, who, listed, chosen = files
assert nobody == {'requests': []}, nobody
assert chosen == {'semaphores': [{'held': 1}]}, chosen
rows = [row for row in who['requests'] if row['name'].startswith('$S')]
keys = 'name state permits pid user command note slots'.split()
assert [[row[key] for key in keys] for row in rows] == [
    ['$S.a', 'holding', 2, ${pids[0]}, 'root', 'sleep', None, 'x,y'],
    ['$S.b', 'holding', 1, ${pids[1]}, 'root', 'sleep', 'n', None],
    ['$S.a', 'waiting', 2, ${pids[2]}, 'root', 'sleep', None, None],
    ['$S.a', 'waiting', 1, ${pids[3]}, 'root', 'sleep', None, None]], rows
assert len({int.__abs__(row['id']) for row in rows}) == 4, rows
assert rows[0]['seconds'] > rows[3]['seconds'] >= 0, rows
row, = [row for row in listed['semaphores'] if row['name'] == '$S.a']
wanted = dict(limit=2, held=2, free=0, waiters=2, mode='0660', max_waiters=None, grants=1)
assert wanted.items() <= row.items() and row['temporary'] is False, row" nobody requests list chosen
}

test_odd_text_breaks_nothing() {
	local note=$'"é日🙂"\\\n\e[2J\x7f\xc2\x9b \xff\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82'
	local command=$'a"\n\e[m\xff' locale layout

	ok ksem create "$S" --labels $'"\\\xc2\x9b\xff'
	ln -s "$(command -v sleep)" "$command"
	start exec ksem run --no-fork --note "$note" "$S" "./$command" infinity
	admitted "$job"
	for locale in C C.UTF-8; do
		LC_ALL=$locale ksem who -J "$S" >"$locale.json"
		for layout in 'who -n' 'who -rn' 'list -n' remove; do
			# shellcheck disable=SC2086 # several words
			LC_ALL=$locale capture ksem $layout "$S"
			contains "$out$err" '\xff'
			[[ $out$err != *[$'\x01'-$'\x1f\x7f\xff']* && $out$err != *$'\xc2\x9b'* ]] ||
				fail "'$layout' in $locale: ${out@Q} ${err@Q}"
		done
	done
	LC_ALL=C.UTF-8 ok ksem who "$S"
	contains "$out" 'é日🙂'
	check_json '
for name, parsed in zip(sys.argv[1:], files):
    row, = parsed["requests"]
    assert row["note"] == "\"\xe9\u65e5\U0001f642\"\\\n\x1b[2J\x7f\x9b " + "\ufffd" * 12, row
    assert row["command"] == "a\"\n\x1b[m\ufffd" and row["slots"] == "\"\\\x9b\ufffd", row
    assert not set("\x1b\x7f\x9b") & set(open(name, encoding="utf-8").read())' C.json C.UTF-8.json
}

test_format_characters_are_escaped() {
	local labels

	# Python knows the whole kind: each of them becomes a label.
	labels=$(python3 -I -S -X utf8 -c 'import unicodedata
codes = [*range(0x20000), *range(0xe0000, 0xe1000)]
print(*(c for c in map(chr, codes) if unicodedata.category(c) in ("Cf", "Zl", "Zp")), sep=",")')
	contains "$labels" $'\xe2\x80\xae'
	ok ksem create "$S" --labels "a,$labels"
	hold --note $'a\xe2\x80\xaeb\xc3\xa9' "$S"
	LC_ALL=C.UTF-8 prints 'a\xe2\x80\xaebé' ksem who -no note "$S"
	LC_ALL=C.UTF-8 ok ksem list "$S"
	[[ $out != *[$'\x80'-$'\xff']* ]] || fail "not escaped: ${out@Q}"
	ok ksem list -J "$S"
	[[ $out != *[$'\x80'-$'\xff']* ]] || fail "not escaped: ${out@Q}"
	prints "a,$labels" jq -r '.semaphores[0].slots' <<<"$out"
}

is_marked_stopped() {
	capture ksem who -rno stopped "$1"
	[ "$out" = yes ]
}

test_who_adds_columns_that_are_in_use() {
	local usual='NAME ID STATE PERMITS PID USER SECONDS SLOTS COMMAND' heading

	ok ksem create "$S" --slots a,b --mode 0666
	hold --slot a "$S"
	ok ksem who "$S"
	read -ra heading <<<"$out"
	equal "${heading[*]}" "$usual NOTE"
	kill -STOP "$job"
	await is_marked_stopped "$S"
	ok ksem set "$S" --max-hold 1h
	start become "$BOB" ksem run --no-fork "$S" sleep infinity
	await_counts "$S" 2 0
	ln -s /bin/true job.sh
	start become "$ALICE" ksem run --no-fork --priority -5 --slot b,a --with b --distinct "$S:2" ./job.sh
	await_counts "$S" 2 1
	ok ksem who "$S"
	read -ra heading <<<"$out"
	equal "${heading[*]}" "$usual STOPPED EXPIRES PRIORITY WANTS NOTE"
	ok ksem who -r "$S"
	equal "${out%%$'\n'*}" "$usual NOTE"
	prints 'job.sh -5 a,b b yes' ksem who --user "$ALICE" -rno command,priority,wants,with,distinct
	prints a ksem who --user root -rno slots "$S"
	refuses 1 "no such user 'no-one'" ksem who --user no-one
	ok ksem who -J "$S"
	prints '[[true,null,null,null],[false,1,null,null],[false,null,-5,"a,b"]]' jq -c '.requests
		| map([.stopped, (.expires | if . then . / 3600 | ceil else . end), .priority, .wants])' \
		<<<"$out"
}

test_slots_shows_each_label() {
	local first

	ok ksem create "$S" --slots a,b,c --per-slot 3 --mode 0666
	hold --slot a,b "$S:3"
	first=$job
	start become "$BOB" ksem run --no-fork --slot a "$S" sleep infinity
	admitted "$job"
	ok ksem set "$S" --slots c,a
	prints "c free 3 0   
a held 0 3 2 $first root
a held 0 3 1 $job $BOB
b draining 0 1 1 $first root" as "$ALICE" ksem slots -rno slot,state,free,held,permits,pid,user "$S"
	stop "$first"
	ok ksem set "$S" --per-slot 0
	ok ksem slots -J "$S"
	prints '[["c","paused",null],["a","held",1]]' jq -c '.slots | map([.slot, .state, .permits])' \
		<<<"$out"
	ok ksem create "$S.plain" --limit 1
	refuses 1 'it has no slots' ksem slots "$S.plain"
}

test_metrics_of_users_waits_and_expiries() {
	local name="name=\"$S\"" waits=ksem_wait_duration_seconds

	ok ksem create "$S" --limit 4 --mode 0666 --max-hold 100ms
	expect 143 ksem run "$S" sleep infinity
	ok ksem set "$S" --max-hold unlimited
	start become "$BOB" ksem run --no-fork "$S" sleep infinity
	hold "$S"
	start become "$BOB" ksem run --no-fork "$S:2" sleep infinity
	await_counts "$S" 4 0
	start exec ksem run --no-fork "$S" true
	await_counts "$S" 4 1
	nap 0.2
	stop "$job"
	ksem metrics >ksem.prom
	slurp out ksem.prom
	contains "$out"$'\n' "ksem_expiries_total{$name} 1"$'\n' \
		"ksem_user_held{$name,user=\"root\",uid=\"0\"} 1"$'\n' \
		"ksem_user_held{$name,user=\"$BOB\",uid=\"$BOB\"} 3"$'\n' \
		"${waits}_bucket{$name,le=\"0.1\"} 0"$'\n' "${waits}_bucket{$name,le=\"1000\"} 1"$'\n' \
		"${waits}_bucket{$name,le=\"+Inf\"} 1"$'\n' "${waits}_count{$name} 1"$'\n'
	prints '' promtool check metrics <ksem.prom
}

test_counters_and_metrics() {
	local name=$S@a+b.c_d-e total longest line

	ok ksem create "$name" --limit 3
	hold --note $'"}\n\xff' "$name:3"
	expect 75 ksem run -n "$name" true
	expect 125 ksem run "$name:4" true
	expect 75 ksem run -w 0.3 "$name" true
	queue "$name"
	await_counts "$name" 3 1
	shows "$name" grants,timeouts,refusals '1 1 2'
	ok ksem list -rno wait_total,wait_max "$name"
	read -r total longest <<<"$out"
	equal "$total" "$longest"
	[ "$total" != 0.000 ] || fail 'the wait was not counted'

	ok ksem metrics
	for line in limit=3 held=3 free=0 holders=1 waiters=1 grants_total=1 timeouts_total=1 \
		refusals_total=2; do
		contains "$out" $'\n'"ksem_${line%=*}{name=\"$name\"} ${line#*=}"$'\n'
	done
	contains "$out" "ksem_wait_seconds_total{name=\"$name\"} ${total%.*}." \
		"ksem_wait_max_seconds{name=\"$name\"} ${total%.*}."
}

test_ten_thousand_are_all_listed() {
	local batch names

	for batch in {10..49}; do
		printf -v names "$S.$batch.%s," {100..349}
		queue --limit 1 "${names%,}"
		printf "$S.$batch.%s\n" {100..349} >>wanted
	done
	for job in $(jobs -p); do admitted "$job"; done
	ksem list -rno name | grep "^$S" >listed
	ok cmp wanted listed
	ksem who -J -o name | grep -o "${S}[^\"]*" >listed
	ok cmp wanted listed
}

run_tests "$@"
