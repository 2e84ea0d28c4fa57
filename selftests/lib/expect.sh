# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# KTAP for tests that judge a command by its output.

# shellcheck source=/dev/null
. "$KSEM_KSELFTEST/kselftest/ktap_helpers.sh"

# expect TEST GLOB COMMAND..: COMMAND succeeds, and all that it prints matches GLOB.
expect() {
	local test=$1 glob=$2 output status=0

	shift 2
	output=$("$@" 2>&1) || status=$?
	# shellcheck disable=SC2053 # a glob
	if [[ $status = 0 && $output = $glob ]]; then
		ktap_test_pass "$test"
	else
		ktap_print_msg "status $status and output: ${output//$'\n'/$'\n# '}"
		ktap_test_fail "$test"
	fi
}

ktap_print_header
