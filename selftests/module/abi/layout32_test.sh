#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# layout_test.c again, as a 32-bit program.
exec "$KSEM_TOP/build/selftests/module/abi/layout32"
