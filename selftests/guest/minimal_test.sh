#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The module with every optional part left out, which `suite` builds.

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

load() {
	await rmmod ksem 2>/dev/null
	insmod "$1" || fail "cannot load $1"
}

test_it_loads() {
	load "$KSEM_TOP/build/minimal/ksem.ko"
	grep -qE 'ksem_(gate|watch|boost|cache_fill|jobserver)' /proc/kallsyms && fail 'a part is still there'
}

test_the_rest_passes_its_tests() {
	local program

	for program in module/ioctl/{adopt,exit,order,queue,slots} library/{acquire,features}; do
		expect 0 "$KSEM_TOP/build/selftests/${program}_test"
	done
}

test_an_ordinary_user_runs_a_job() {
	prints ran as "$ALICE" ksem run --limit 1 "$S" echo ran
}

test_each_part_is_refused_by_name() {
	ok ksem create "$S" --limit 1
	mknod -m 666 "/dev/$S" c 1 3
	refuses 1 'built without' ksem gate add "$S" "$S" "/dev/$S"
	rm "/dev/$S"
	refuses 1 'built without' ksem set "$S" --inherit
	refuses 1 'built without' ksem watch "$S"
	refuses 125 'built without' ksem run --jobserver "$S" true
}

test_the_whole_module_loads_again() {
	load "$KSEM_MODULES/ksem.ko"
}

run_tests "$@"
