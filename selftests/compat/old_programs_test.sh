#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The tests, examples and command of 1.0.0, on today's module.

# shellcheck source=selftests/compat/release.sh
. "$(dirname "$0")/release.sh"

# Or the other tests would pass without meeting today's library.
test_they_load_todays_library() {
	local program

	for program in bin/ksem examples/pool selftests/library/acquire_test; do
		ok env LD_LIBRARY_PATH="$KSEM_TOP/build/lib" LD_TRACE_LOADED_OBJECTS=1 \
			"$OLD/build/$program"
		contains "$out" "libksem.so.1 => $KSEM_TOP/build/lib/"
	done
}

commands=("$OLD"/selftests/command/{report,slots}_test.sh)
[ -z "${KSEM_THOROUGH:-}" ] || commands=("$OLD"/selftests/command/*_test.sh)

tests=(they_load_todays_library)
add_old_tests with_todays_library "$KSEM_TOP" "$OLD"/selftests/{ioctl,library}/*_test.c \
	"$OLD"/selftests/library/examples_test.sh "${commands[@]}"
add_old_tests with_its_own_library "$OLD" "$OLD"/selftests/library/*_test.c
[ $# = 0 ] || tests=("$@")
run_tests "${tests[@]}"
