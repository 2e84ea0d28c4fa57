#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What the library and the module export, against the lists in pinned/. A change
# to a line there breaks programs or drivers that are already built: only add.
# shellcheck source=/dev/null
. "$KSEM_KSELFTEST/kselftest/ktap_helpers.sh"
export LC_ALL=C
built=$KSEM_TOP/build/selftests/module/abi pinned=$KSEM_TOP/selftests/module/abi/pinned

# compare TITLE LIST..: standard input must have exactly the lines of the lists.
compare() {
	local title=$1 difference

	shift
	if difference=$(sort | diff -U0 <(cd "$pinned" && sort "$@") -); then
		ktap_test_pass "$title"
	else
		echo "# ${difference//$'\n'/$'\n'# }"
		ktap_test_fail "$title"
	fi
}

library_symbols() {
	nm -D --defined-only "$1" | sed -n 's/^[0-9a-f]* [^A] //p'
}

ktap_print_header
if [ "$HOSTTYPE" = x86_64 ]; then
	ktap_set_plan 6
	compare "library symbols, 32-bit" library.symbols library32.symbols < \
		<(library_symbols "$built/libksem32.so")
else
	ktap_set_plan 5
fi
compare "library soname" library.soname < \
	<(objdump -p "$KSEM_TOP/build/lib/libksem.so" | sed -n 's/^ *SONAME *//p')
compare "library symbols" library.symbols < <(library_symbols "$KSEM_TOP/build/lib/libksem.so")
compare "library prototypes" library.prototypes <"$built/library.prototypes"
compare "module symbols" module.symbols < \
	<(nm "$KSEM_MODULES/ksem.ko" | sed -n 's/.* __ksymtab_//p')
compare "module prototypes" module.prototypes <"$built/module.prototypes"
ktap_finished
