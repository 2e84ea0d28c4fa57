#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The report judges by medians, and never calls a target met that was not measured.
# shellcheck source=selftests/library/expect.sh
. "$(dirname "$0")/../library/expect.sh"

dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT

# figure MEASURE SUBJECT SAMPLES
figure() {
	echo "{\"measure\": \"$1\", \"subject\": \"$2\", \"unit\": \"ns\", \"samples\": [$3]}"
}

# verdict WORDS: whether the target that mentions WORDS is met.
verdict() {
	jq --arg words "$1" '.targets[] | select(.target | contains($words)) | .met' "$dir/json"
}

{
	echo '{"kernel": "6.12.0", "cpus": 1, "version": "0"}'
	figure uncontended ksem "1, 701, 702"
	figure uncontended "System V" 1000
	figure uncontended flock 702
	figure waiters-10 ksem 100
	figure waiters-1000 ksem 140
	figure waiters-10 "System V" 100
	figure waiters-1000 "System V" 150
} >"$dir/figures"

ktap_set_plan 5
expect "the table shows a miss" '*against System V*at most 0.70*missed*0.701*' \
	"$KSEM_TOP/selftests/bench/report" --instructions "$dir/figures" --json "$dir/json"
expect "just over a bound is missed" false verdict "Uncontended, against System V"
expect "just under a bound is met" true verdict "Uncontended, against \`flock"
expect "System V's growth can raise a bound" true verdict "1,000 waiters"
expect "a missing peer gives no verdict" null verdict ntsync
ktap_finished
