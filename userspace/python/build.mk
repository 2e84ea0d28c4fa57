# SPDX-License-Identifier: MIT
# The Python package. setup.py builds it, in a copy, since it writes beside its sources.

PYTHON ?= python3
PYTHON_SOURCES := $(wildcard userspace/python/*.* userspace/python/*/*.* userspace/python/*/*/*.h)

.PHONY: wheel
wheel: build/python/built ## the Python package, in build/python

build/python/built: $(filter-out %.pyc,$(PYTHON_SOURCES))
	rm -rf $(@D) && mkdir -p $(@D) && cp -rL userspace/python $(@D)/source
	CFLAGS="$(CFLAGS)" $(PYTHON) -m pip wheel --quiet --no-index --no-build-isolation \
		--wheel-dir $(@D) $(@D)/source
	rm -rf $(@D)/source && touch $@
