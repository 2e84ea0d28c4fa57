#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# deadline_test.c as a 32-bit program with a 64-bit time_t.
exec "$KSEM_TOP/build/selftests/library/deadline-time64"
