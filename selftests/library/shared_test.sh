#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The shared library as other programs see it.
# shellcheck source=selftests/lib/expect.sh
. "$(dirname "$0")/../lib/expect.sh"
set -o pipefail

library=$KSEM_TOP/build/lib/libksem.so
consumer=$KSEM_TOP/build/selftests/library/consumer

# dynamic FILE TAG
dynamic() {
	readelf -d "$1" | sed -n "s/.*($2).*\[\(.*\)\]/\1/p"
}

declared() {
	sed -n 's/^[a-z].*[ *]\(ksem_[a-z_]*\)(.*/\1/p' "$KSEM_TOP/userspace/include/ksem.h" | sort
}

exported() {
	readelf -W --dyn-syms "$library" | awk '$5 == "GLOBAL" && $7 ~ /^[0-9]/ { print $8 }' |
		sed 's/@@LIBKSEM_[0-9.]*$//; t; s/$/ without a version/' | sort
}

undocumented() {
	local call

	for call in $(declared); do
		[ -s "$KSEM_TOP/userspace/man/$call.3" ] || echo "$call"
	done
}

ktap_set_plan 6
expect "the soname" libksem.so.1 dynamic "$library" SONAME
expect "it needs only libc" libc.so.6 dynamic "$library" NEEDED
expect "it exports the header's calls, versioned, and no more" "$(declared)" exported
expect "every call has a manual page" "" undocumented
expect "the C++ program uses it" "libksem.so.1*" dynamic "$consumer" NEEDED
expect "a C++ exception releases a guard" "held 2 at the throw and 0 at the catch" "$consumer"
ktap_finished
