#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Today's command, given what users of 1.0.0 wrote, against what 1.0.0's command does.

# shellcheck source=selftests/compat/release.sh
. "$(dirname "$0")/release.sh"

write_conf() {
	local text

	slurp text "$KSEM_TOP/selftests/compat/ksem.conf"
	echo "${text//@/$S}" >conf
}

# describe VARIABLE: what is set up, in the words of 1.0.0.
describe() {
	local -n description=$1

	ok old_ksem list -rno name,limit,free,slots,mode,owner,group,max_waiters,unowned,gated
	description=$out
	ok old_ksem gate list -r
	description+=$'\n'$out
}

test_a_configuration_means_the_same() {
	local by_old='' by_new=''

	write_conf
	ok old_ksem apply conf
	describe by_old
	contains "$by_old" "$S.max 1 1  0664 root root 5 " "$S.per 6 6 a,b " "$S.in 4 1 " \
		"$S.null $S.build"
	# An upgrade reloads the file over what 1.0.0 has set up.
	expect 0 ksem apply conf
	describe by_new
	equal "$by_new" "$by_old"

	remove_leftovers
	expect 1 ksem list "$S.max"
	expect 0 ksem apply conf
	describe by_new
	equal "$by_new" "$by_old"
}

# keeps_json SUBCOMMAND..: each key of 1.0.0 has its type and, unless it is a time, its value.
keeps_json() {
	ok old_ksem "$@" --json
	echo "$out" >old.json
	ok ksem "$@" --json
	echo "$out" >new.json
	# shellcheck disable=SC2016 # jq's variables
	prints '' jq -rn --slurpfile old old.json --slurpfile new new.json '
		[$old[0] | paths(type != "object" and type != "array")]
		| if length < 3 then "1.0.0 listed nothing" else .[] as $path
			| [$old[0], $new[0] | getpath($path)]
			| select(if $path[-1] | tostring | test("seconds") then map(type) else . end
				| .[0] != .[1])
			| "\($path): \(.)" end'
}

test_json_keeps_its_keys() {
	ok old_ksem create "$S" --slots a,b --max-waiters 3
	ok old_ksem gate add "$S" "$S" /dev/null --block never
	hold --note 'a "note"' "$S"
	keeps_json list
	keeps_json who
	keeps_json gate list
}

run_tests "$@"
