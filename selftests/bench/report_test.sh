#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The report judges by medians, never calls a target met that was not measured, and
# refreshes only the measures that it is given.
# shellcheck source=selftests/lib/expect.sh
. "$(dirname "$0")/../lib/expect.sh"

top=$(realpath "$(dirname "$0")/../..")
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cp "$top/selftests/bench/README.md" "$dir"

# plan MEASURE..
plan() {
	echo "{\"kernel\": \"6.12\", \"clock\": \"instructions\", \"planned\": \"$*\"}"
}

# samples CASE SUBJECT SAMPLE..
samples() {
	printf "{\"case\": \"$1\", \"subject\": \"$2\", \"unit\": \"ns\", \"sample\": %s}\n" "${@:3}"
}

refresh() {
	"$top/selftests/bench/report" --docs "$dir" "$dir/figures"
}

# rows REGEX: the page's lines that match, without their padding.
rows() {
	tr -s ' ' <"$dir/README.md" | grep -E "$1"
}

{
	plan uncontended run open list
	samples uncontended "ksem ioctls" 751 751 9
	samples uncontended "System V" 1000 1000 1000
	samples uncontended flock 752 752 752
	samples uncontended ksem 40 49 60
	samples uncontended POSIX 50 50 50
	echo '{"finished": "uncontended"}'
	samples run ksem 1
	samples run flock 2
	echo '{"failed": "run"}'
	samples open-10 ksem 1
	samples open-10000 ksem 1
} >"$dir/figures"

ktap_set_plan 10
expect "a miss is printed, and is no failure" '*ioctls / System V*missed*' refresh
expect "just over a bound is missed" '*missed*| 0.75 | 0.751 (0.009*0.751) |' \
	rows 'ioctls / System V'
expect "just under a bound is met" '*| met | 1 | 0.999 *' rows 'ioctls / .flock'
expect "a lead within the noise is level" '*| met, level | 1 | 0.980 *' \
	rows 'uncontended . pair / POSIX'
expect "a measure that failed, was cut short or never began is not measured" \
	'| run *not measured*| open *not measured*| list *not measured*' rows '^. (run|open|list) '
expect "a figure has its spread" '| ksem | 49.0 (40.0*60.0) |' rows '^. ksem . 49.0 .40'

{
	plan run
	samples run ksem 3003
	samples run flock 2002
	echo '{"finished": "run"}'
} >"$dir/figures"

expect "one measure can be refreshed alone" '*3,003*' refresh
expect "its target is replaced" '| run | ?ksem run? / ?flock? | Linux 6.12, instructions | ??missed?? | 1.25 | 1.500 |' \
	rows '^. run '
expect "the other targets stay" '*0.751*' rows 'ioctls / System V'
expect "the other tables stay" '*49.0*' rows '^. ksem . 49.0 .40'
ktap_finished
