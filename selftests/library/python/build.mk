# SPDX-License-Identifier: GPL-2.0-only
# The tests use the wheel as pip installs it, with the interpreter that a guest has.

SELFTESTS += build/python/site

build/python/site: PYTHON = /usr/bin/python3
build/python/site: build/python/built
	PIP_ROOT_USER_ACTION=ignore $(PYTHON) -m pip install --quiet --no-index --target $@ \
		build/python/*.whl

.PHONY: test-pythons
test-pythons: userspace build/kselftest ## the Python tests on 3.9, 3.14 and free-threaded 3.14
	@selftests/guest/prepare
	@selftests/library/python/versions
