#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# pip installs the package from the wheel, a source archive and a git URL. Needs no module.

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../../lib/command.sh"
# shellcheck source=selftests/command/recipe.sh
. "$(dirname "$0")/../../command/recipe.sh"

# manuals_argument TEXT: what the manual's line with TEXT gives to pip.
manuals_argument() {
	block python 'pip install' | grep -F "$1" | sed 's/.*pip install//; s/ #.*//'
}

# installs PIP_ARGUMENT..
installs() {
	ok /usr/bin/python3 -m venv --system-site-packages --without-pip venv
	expect 0 venv/bin/python -m pip install --no-index --no-build-isolation "$@"
	prints "$(ksem --version 2>/dev/null | awk '{ print $2; exit }') True" venv/bin/python -c '
import ksem, pathlib
print(ksem.__version__, pathlib.Path(ksem.__file__).with_name("py.typed").exists())'
	ok ldd venv/lib/*/site-packages/ksem/*.so
	[[ $out != *libksem* ]] || fail 'it needs the shared library'
}

test_from_the_wheel() {
	ln -s "$KSEM_TOP/build" .
	eval "installs $(manuals_argument .whl)"
	[ -e /dev/ksem ] ||
		refuses 1 'modprobe ksem' venv/bin/python -c 'import ksem; ksem.Semaphore("gpu")'
}

test_from_a_git_url() {
	mkdir repository
	tar -C "$KSEM_TOP" -c dkms.conf module/include userspace | tar -C repository -x
	ok git -c init.defaultBranch=main init -q repository
	ok git -C repository add .
	ok git -C repository -c user.name=test -c user.email=test@example.org commit -qm test
	cd repository || exit
	eval "installs $(manuals_argument git+)"
}

test_from_a_source_archive() {
	cp -rL "$KSEM_TOP/userspace/python" source
	expect 0 env -C source /usr/bin/python3 setup.py sdist
	installs source/dist/*.tar.gz
}

run_tests "$@"
