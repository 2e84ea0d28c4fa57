# SPDX-License-Identifier: GPL-2.0-only
#
# Building the selftests, and the targets that run something in a guest.

KERNEL ?= 6.12
TESTS ?=

SELFTESTS += build/kselftest
SELFTESTS += $(patsubst %.c,build/%,$(wildcard selftests/*/*_test.c))
SELFTESTS += $(patsubst userspace/%.c,build/%,$(wildcard userspace/examples/*.c))

TEST_CPPFLAGS = -Iselftests/include -isystem build/kselftest

# Phony, since the link dangles once the cache is deleted.
.PHONY: build/kselftest
build/kselftest:
	@mkdir -p build
	@test -e $@ || { source=$$(selftests/guest/kernel-source) && \
		ln -sfn "$$source/tools/testing/selftests" $@; }

build/selftests/%.o: selftests/%.c | build/kselftest
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CPPFLAGS) -pthread -c -o $@ $<

build/selftests/%_test: selftests/%_test.c build/lib/libksem.a | build/kselftest
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_CPPFLAGS) -pthread $(LDFLAGS) -o $@ $(filter %.c %.o,$^) \
		$(filter %.a,$^) $(LDLIBS)

.PHONY: guest-ready test test-debug demo shell

guest-ready:
	@selftests/guest/prepare
	@$(MAKE) -s -j$$(nproc) selftests

test: guest-ready ## the selftests, in guests on Linux 6.1 and 6.12
	@selftests/guest/suite "6.1 6.12" $(TESTS)

demo: guest-ready ## show ksem at work, in a guest
	@selftests/guest/boot -k $(KERNEL) selftests/demo/demo

shell: guest-ready ## a shell in a guest with ksem loaded
	@selftests/guest/boot -k $(KERNEL)
