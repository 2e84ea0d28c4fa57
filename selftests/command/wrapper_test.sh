#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A job under run behaves as it does bare, in a pseudo-terminal. With KSEM_THOROUGH,
# this also shows how it behaves under flock, timeout and tini.
exec python3 -S "$(dirname "$0")/wrappers.py" "$@"
