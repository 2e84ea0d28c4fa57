#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: pytest_test.sh [PYTEST_ARGUMENT..]
#
# Runs test_*.py as an unprivileged user, from a copy that such a user can reach.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$KSEM_TOP"/{build/python/site/ksem,selftests/python/*.py,docs/python.md} "$work"
ksem create "python-$$" --limit 1 --mode 0644
chown -R 61001 "$work"
cd "$work"
ROOTS_SEMAPHORE=python-$$ PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
	setpriv --reuid 61001 --regid 61001 --clear-groups \
	"${KSEM_PYTHON:-/usr/bin/python3}" -m pytest -qq --no-summary --tb=short \
	-o console_output_style=classic -p no:cacheprovider -W error "$@" || status=$?
ksem remove "python-$$"
exit "${status:-0}"
