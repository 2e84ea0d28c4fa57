# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Reporting for the tests of builds and installations, on the host and in their guest.

# check DESCRIPTION COMMAND..: COMMAND's first failing step fails the check, and
# only then is its trace shown. The caller must not have `set -e` on.
check() {
	local description=$1 output

	shift
	output=$(
		exec 2>&1
		set -ex -o pipefail
		"$@"
	)
	# shellcheck disable=SC2181 # a condition would turn -e off inside
	if [ $? = 0 ]; then
		echo "ok - $description"
	else
		echo "not ok - $description"
		tail -n 30 <<<"$output" | sed 's/^/# /'
	fi
}

# fails COMMAND..: unlike `!`, this counts under `set -e`.
fails() {
	if "$@"; then return 1; fi
}

# empty COMMAND..: it succeeds and prints nothing.
empty() {
	local output

	output=$("$@")
	[ -z "$output" ]
}

# totals LOG
totals() {
	local passed failed

	passed=$(grep -ac '^ok ' "$1")
	failed=$(grep -ac '^not ok ' "$1")
	echo "$passed passed, $failed failed"
	[ "$passed" -gt 0 ] && [ "$failed" = 0 ]
}
