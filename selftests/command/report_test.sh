#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# list, who and metrics.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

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
$S.a    10    0   10       0 root  root  0664 
$S.b     2    0    2       0 root  root  0664 x,y" ksem list "$S.b" "$S.a" "$S.b"
	prints $'FREE NAME\n10 '"$S.a" ksem list "$S.a" --raw --output Free,NAME
	prints "$S.b 2 0 2 0 root root 0664 x,y 1" ksem list --noheadings -r -o +per_slot "$S.b"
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
    ['$S.a', 'waiting', 2, ${pids[2]}, 'root', 'ksem', None, None],
    ['$S.a', 'waiting', 1, ${pids[3]}, 'root', 'ksem', None, None]], rows
assert len({int.__abs__(row['id']) for row in rows}) == 4, rows
assert rows[0]['seconds'] > rows[3]['seconds'] >= 0, rows
row, = [row for row in listed['semaphores'] if row['name'] == '$S.a']
wanted = dict(limit=2, held=2, free=0, waiters=2, mode='0664', max_waiters=None, grants=1)
assert wanted.items() <= row.items() and row['temporary'] is False, row" nobody requests list chosen
}

test_odd_text_breaks_nothing() {
	local note=$'"é日🙂"\\\n\e[2J\x7f\xc2\x9b \xff\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82'
	local command=$'a"\n\e[m\xff' locale layout

	ok ksem create "$S" --slots $'"\\\xc2\x9b\xff'
	ln -s "$(command -v sleep)" "$command"
	start exec ksem run --note "$note" "$S" "./$command" infinity
	await grep -q '\[m' "/proc/$job/comm"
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
	ksem metrics >ksem.prom
	prints '' promtool check metrics <ksem.prom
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
