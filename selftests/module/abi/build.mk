# SPDX-License-Identifier: GPL-2.0-only
#
# What the ABI tests compare and run, besides their native programs.

ABI := build/selftests/module/abi
ABI_CC32 = i686-linux-gnu-gcc $(CPPFLAGS) -std=gnu11 -O1 -Wall -Wextra -Wno-psabi
ABI_HEADERS := userspace/include/ksem.h module/include/uapi/linux/ksem.h

SELFTESTS += $(ABI)/library.prototypes $(ABI)/module.prototypes
SELFTESTS_X86 += $(addprefix $(ABI)/,layout32 client32 libksem32.so)

$(ABI)/layout32 $(ABI)/client32: $(ABI)/%32: selftests/module/abi/%_test.c | build/kselftest
	@mkdir -p $(@D)
	$(ABI_CC32) $(TEST_CPPFLAGS) -MMD -MP -static -o $@ $<

$(ABI)/libksem32.so: $(wildcard userspace/lib/*.[ch]) userspace/lib/libksem.map $(ABI_HEADERS)
	@mkdir -p $(@D)
	$(ABI_CC32) -shared -fPIC -Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.c,$^)

# gcc's -aux-info spells each declaration one way, with no parameter names.
$(ABI)/library.prototypes: userspace/include/ksem.h
$(ABI)/module.prototypes: module/include/linux/ksem.h
$(ABI)/library.prototypes $(ABI)/module.prototypes:
	@mkdir -p $(@D)
	sed '/include <\(uapi\|linux\/compiler\)/d' $^ | \
		gcc $(CPPFLAGS) -D__must_check= -fsyntax-only -aux-info $@.all -xc -
	sed -n 's/^.* <stdin>:.* extern //p' $@.all >$@
