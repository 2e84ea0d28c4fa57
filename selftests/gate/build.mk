# SPDX-License-Identifier: GPL-2.0-only

# The 32-bit program that forward_test runs, on x86-64 only.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
build/selftests/gate/forward_test: | build/selftests/gate/compat32
endif

build/selftests/gate/compat32: selftests/gate/compat32.c selftests/driver/witness.h
	@mkdir -p $(@D)
	i686-linux-gnu-gcc -O2 -Wall -Wextra -static -o $@ $<
