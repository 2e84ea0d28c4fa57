#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# cache_test.c as a 32-bit program.
exec "$KSEM_TOP/build/selftests/library/cache32"
