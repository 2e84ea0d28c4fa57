#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: pytest_test.sh [PYTEST_ARGUMENT..]
#
# Runs test_*.py as an unprivileged user, from a copy that such a user can reach.
# KSEM_PYTHON names another interpreter, and KSEM_PYTHON_SITE the package as built for it.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$KSEM_TOP"/{"${KSEM_PYTHON_SITE:-build/python/site}"/ksem,selftests/library/python/*.py} \
	"$KSEM_TOP/docs/python.md" "$work"
other=(setpriv --reuid 61002 --regid 61002 --clear-groups)
ksem create "python-$$" --limit 1 --mode 0644
ksem create "python-$$-given" --limit 1 --mode 0666 --owner 61002
"${other[@]}" ksem create "python-$$-default" --slots theirs
"${other[@]}" ksem create "python-$$-shared" --slots theirs --mode 0622
chown -R 61001 "$work"
cd "$work"
ROOTS_SEMAPHORE=python-$$ PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
	setpriv --reuid 61001 --regid 61001 --clear-groups \
	"${KSEM_PYTHON:-/usr/bin/python3}" -m pytest -qq --no-summary --tb=short \
	-o console_output_style=classic -p no:cacheprovider -W error "$@" || status=$?
for name in "python-$$"{,-given,-default,-shared}; do ksem remove "$name"; done
exit "${status:-0}"
