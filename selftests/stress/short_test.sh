#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A short round of the stress tests, in the same boot as the selftests.
SEED=${KSEM_SEED:-} exec "$KSEM_TOP/selftests/stress/run" short
