# SPDX-License-Identifier: GPL-2.0-only
#
# The module's core and the library, compiled unchanged for this machine against a shim.
# planted_test.sh sets the first two variables, to build from altered copies.

INTERLEAVE ?= build/selftests/host/interleave
INTERLEAVE_TOP ?= .

INTERLEAVE_MODULE := $(wildcard module/core/*.c module/policy/*.c) module/driver_api.c \
	$(filter-out %/event.c %/inherit_fork.c %/job.c %/orphans.c %/watch.c, \
		$(wildcard module/options/*.c)) \
	$(patsubst %,module/dev/%.c,acquire args ask handle manage request_fd)
INTERLEAVE_LIBRARY := $(patsubst %,userspace/lib/%.c,acquire cache deadline handle manage size)
INTERLEAVE_SHIM := $(addprefix selftests/host/interleave/,shim/sync.c shim/system.c rules.c)
INTERLEAVE_OWN := $(addprefix selftests/host/interleave/,explore.c explore_test.c scenario.c state.c)
interleave-objects = $(patsubst %.c,$(INTERLEAVE)/%.o,$1)

INTERLEAVE_KERNEL = -I$(INTERLEAVE)/empty -I$(INTERLEAVE_TOP)/module -Imodule/include \
	-Iselftests/host/policy/include -isystem build/kernel-source/tools/include

$(INTERLEAVE)/empty: $(INTERLEAVE_MODULE) $(wildcard module/*/*.h)
	@sed -n 's/^#include <\(.*\)>/\1/p' $(filter-out module/compat/% module/gate/%,$^) | \
		sort -u | \
		grep -vE '/(compiler|kernel|ksem|list.*|log2|math64|minmax|rbtree.*|sizes|sort)\.h' | \
		grep -vx linux/types.h | xargs -I{} install -D -m 644 /dev/null $@/{}
	@touch $@

# The first -I comes before the library's own, which has another linux/ksem.h.
$(call interleave-objects,$(INTERLEAVE_MODULE) $(INTERLEAVE_SHIM)): \
	private INTERLEAVE_FLAGS = $(INTERLEAVE_KERNEL) -include shim.h
$(call interleave-objects,$(INTERLEAVE_MODULE)): private INTERLEAVE_FLAGS += -w
$(call interleave-objects,$(INTERLEAVE_LIBRARY)): private INTERLEAVE_FLAGS = -include library.h -w \
	-ffunction-sections

INTERLEAVE_OBJECTS := $(call interleave-objects,$(INTERLEAVE_MODULE) $(INTERLEAVE_LIBRARY) \
	$(INTERLEAVE_SHIM) $(INTERLEAVE_OWN))

$(INTERLEAVE_OBJECTS): $(INTERLEAVE)/%.o: $(INTERLEAVE_TOP)/%.c | build/kselftest $(INTERLEAVE)/empty
	@mkdir -p $(@D)
	$(CC) $(INTERLEAVE_FLAGS) -Iselftests/host/interleave $(CPPFLAGS) $(CFLAGS) -MMD -MP \
		-fno-strict-aliasing -fno-stack-protector -Wno-unused-parameter -Wno-sign-compare \
		-Wno-missing-field-initializers -c -o $@ $<

$(INTERLEAVE)/rbtree.o $(INTERLEAVE)/list_sort.o: $(INTERLEAVE)/%.o: | build/kselftest
	@mkdir -p $(@D)
	$(COMPILE) -isystem build/kernel-source/tools/include -w -c -o $@ \
		build/kernel-source/tools/lib/$*.c

$(INTERLEAVE)/explore_test: $(INTERLEAVE_OBJECTS) $(INTERLEAVE)/rbtree.o $(INTERLEAVE)/list_sort.o
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,now,--gc-sections -o $@ $^
