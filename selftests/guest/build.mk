# SPDX-License-Identifier: GPL-2.0-only
#
# Building the selftests, and the targets that run something in a guest.

KERNELS ?= $(shell selftests/guest/host kernels)
KERNEL ?= $(firstword $(KERNELS))
TESTS ?=

SELFTESTS += build/kselftest
SELFTESTS += $(patsubst %.c,build/%,$(wildcard selftests/*/*_test.c selftests/*/*/*_test.c))
SELFTESTS += $(patsubst userspace/%.c,build/%,$(wildcard userspace/examples/*.c))

TEST_CPPFLAGS = -Iselftests/lib -isystem build/kselftest

# Links into the cache. Phony, since that may be deleted, or lack a part.
.PHONY: build/kernel-source build/kselftest
build/kernel-source:
	@mkdir -p build
	@source=$$(selftests/guest/kernel-source) && \
		{ test $@ -ef "$$source" || ln -sfn "$$source" $@; }

build/kselftest: build/kernel-source
	@test -e $@ || ln -sfn kernel-source/tools/testing/selftests $@

build/selftests/%.o: selftests/%.c | build/kselftest
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CPPFLAGS) -pthread -c -o $@ $<

build/selftests/%_test: selftests/%_test.c build/lib/libksem.a | build/kselftest
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CPPFLAGS) -pthread $(LDFLAGS) $(TEST_LDFLAGS) -o $@ \
		$(filter %.c %.o,$^) $(filter %.a,$^) $(LDLIBS)

# These fork often on the debug kernel, where a fork pays dearly for every mapping.
FORKING_TESTS := $(patsubst %.c,build/%,$(wildcard \
	$(patsubst %,selftests/module/%/*_test.c,gate ioctl jobserver)))
$(FORKING_TESTS): build/selftests/lib/harness.o
$(FORKING_TESTS): private TEST_LDFLAGS = -static -Wl,--wrap=mmap

SELFTESTS += build/private/script
build/private/script:
	@install -d -m 700 $(@D)
	printf '#!/bin/sh\necho private\n' | install -m 700 /dev/stdin $@

.PHONY: guest-ready test test-debug test-kernels test-builds coverage check demo shell

guest-ready:
	@selftests/guest/prepare
	@$(MAKE) -s -j$$(nproc) selftests

test: guest-ready ## the selftests, in guests on Linux 6.12 and 6.1
	@selftests/guest/suite "host $(KERNELS)" $(TESTS)

test-debug: guest-ready ## the module's selftests and short stress tests, under KASAN and lockdep
	@KSEM_SEED=$(SEED) selftests/guest/suite debug $(TESTS)

coverage: export KSEM_COVERAGE = 1
coverage: test-debug ## the lines of the module that test-debug does not reach
	@selftests/guest/coverage

test-kernels: guest-ready ## every selftest on five kernels, and the module's on arm64
	@KSEM_THOROUGH=1 selftests/module/jobserver/get-tools
	@KSEM_THOROUGH=1 selftests/guest/suite "host 5.10 6.1 6.12 6.12-rt newest" $(TESTS)
	@selftests/guest/arm64

test-builds: ## build the module against the other kernels of Debian's suites
	@selftests/guest/build-all

check: module ## the selftests on this machine, which must have ksem loaded
	@selftests/guest/prepare check
	@$(MAKE) -s -j$$(nproc) selftests
	@KDIR="$(KDIR)" selftests/guest/modules running build/modules
	@$(if $(filter 0,$(shell id -u)),,sudo) selftests/run $(TESTS)

demo: ## show ksem at work, in a guest
	@selftests/guest/prepare demo
	@$(MAKE) -s -j$$(nproc) userspace build/kselftest
	@selftests/guest/boot -k $(KERNEL) selftests/system/demo/demo

shell: guest-ready ## a shell in a guest with ksem loaded
	@selftests/guest/boot -k $(KERNEL)
