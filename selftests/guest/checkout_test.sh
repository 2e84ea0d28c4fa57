#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A guest's users can read and run all of the checkout, whatever its modes on the
# host. build.mk makes build/private as a umask of 077 would.
# shellcheck source=/dev/null
. "$KSEM_KSELFTEST/kselftest/ktap_helpers.sh"

# prints TEST TEXT COMMAND..: for a user who owns nothing.
prints() {
	local output

	if output=$(setpriv --reuid 65534 --regid 65534 --clear-groups env "${@:3}" 2>&1) &&
		[ "$output" = "$2" ]; then
		ktap_test_pass "$1"
	else
		ktap_print_msg "${output//$'\n'/$'\n# '}"
		ktap_test_fail "$1"
	fi
}

ktap_print_header
ktap_set_plan 2
prints "a private script runs" private "$KSEM_TOP/build/private/script"
prints "every file can be read" "" find "$KSEM_TOP" "$KSEM_MODULES" ! -type l ! -readable
ktap_finished
