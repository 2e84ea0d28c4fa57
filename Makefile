# SPDX-License-Identifier: GPL-2.0-only
#
# One make for the whole tree: each directory's build.mk adds its own rules.
# `make help` lists the targets.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
KDIR ?= /lib/modules/$(shell uname -r)/build

# CFLAGS, CPPFLAGS and LDFLAGS are the user's; what the code needs is added to them.
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra
override CPPFLAGS += -D_GNU_SOURCE -Iuserspace/include -Imodule/include/uapi \
	-DKSEM_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# A build.mk adds to these what `make selftests` must build: everywhere, and on x86-64 alone.
SELFTESTS :=
SELFTESTS_X86 :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: module userspace selftests clean help

module: ## ksem.ko, for the kernel whose headers are in KDIR
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian, Ubuntu: linux-headers-$$(uname -r); RHEL: kernel-devel) or name others with KDIR=."; \
		echo "'make demo' and 'make test' need none: they run in a guest."; exit 1; } >&2
	+module/compat/build -C "$(KDIR)" M="$(CURDIR)" modules

build/%.o: %.c dkms.conf
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

build/examples/%: userspace/examples/%.c build/lib/libksem.a
	@mkdir -p $(@D)
	$(COMPILE) -pthread $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(filter %.a,$^) $(LDLIBS)

PARTS := $(wildcard userspace/*/build.mk selftests/*/build.mk selftests/*/*/build.mk)
include $(PARTS)
-include $(shell find build -name guest -prune -o -name lint -prune -o -name deb -prune \
	-o -name rpm -prune -o -name '*.d' -type f -print 2>/dev/null)

userspace: build/bin/ksem build/lib/libksem.so build/lib/libksem.a ## the command and library

SELFTESTS += $(if $(filter x86_64,$(shell uname -m)),$(SELFTESTS_X86))
selftests: userspace $(SELFTESTS) ## the test programs and examples

clean: ## remove all that was built, but not the cache of kernels
	rm -rf build
	rm -f ksem.ko ksem.mod* Module.symvers modules.order *.o .*.o .*.cmd
	find module \( -name '*.o' -o -name '.*.o.*' -o -name '*.have*' \) -delete

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile $(PARTS) | expand -t 16
