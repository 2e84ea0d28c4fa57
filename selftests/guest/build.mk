# SPDX-License-Identifier: GPL-2.0-only
#
# Building the selftests, and the targets that run something in a guest.

KERNEL ?= 6.12
KERNELS ?=
TESTS ?=

SELFTESTS += build/kselftest
SELFTESTS += $(patsubst %.c,build/%,$(wildcard selftests/*/*_test.c))
SELFTESTS += $(patsubst userspace/%.c,build/%,$(wildcard userspace/examples/*.c))

TEST_CPPFLAGS = -Iselftests/include -isystem build/kselftest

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
	$(COMPILE) $(TEST_CPPFLAGS) -pthread $(LDFLAGS) -o $@ $(filter %.c %.o,$^) \
		$(filter %.a,$^) $(LDLIBS)

SELFTESTS += build/private/script
build/private/script:
	@install -d -m 700 $(@D)
	printf '#!/bin/sh\necho private\n' | install -m 700 /dev/stdin $@

.PHONY: guest-ready test test-debug test-kernels check demo shell

guest-ready:
	@selftests/guest/prepare
	@$(MAKE) -s -j$$(nproc) selftests

test: guest-ready ## the selftests, in guests on Linux 6.12 and 6.1
	@selftests/guest/suite "host $(or $(KERNELS),6.12 6.1)" $(TESTS)

test-debug: guest-ready ## the module's selftests and short stress tests, under KASAN and lockdep
	@KSEM_SEED=$(SEED) selftests/guest/suite debug $(TESTS)

test-kernels: guest-ready ## every selftest on every supported kernel, and an arm64 cross-build
	@selftests/guest/cross-build
	@KSEM_THOROUGH=1 selftests/guest/suite "host 6.1 6.12 6.12-rt newest" $(TESTS)

check: module guest-ready ## the selftests on this machine, which must have ksem loaded
	@KDIR="$(KDIR)" selftests/guest/modules running build/modules
	@$(if $(filter 0,$(shell id -u)),,sudo) selftests/run $(TESTS)

demo: guest-ready ## show ksem at work, in a guest
	@selftests/guest/boot -k $(KERNEL) selftests/demo/demo

shell: guest-ready ## a shell in a guest with ksem loaded
	@selftests/guest/boot -k $(KERNEL)
