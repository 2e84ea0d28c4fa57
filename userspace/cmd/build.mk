# SPDX-License-Identifier: GPL-2.0-only
# The ksem command. libksem is linked in, so that it runs in place and starts sooner.

CMD_OBJECTS := $(patsubst %.c,build/%.o,$(wildcard userspace/cmd/*.c))

# Starting up is nearly all that `ksem run` costs. noseparate-code saves two mappings, and with
# libc first, looking up its symbols does not search libsmartcols.
build/bin/ksem: $(CMD_OBJECTS) build/lib/libksem.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,-z,noseparate-code -o $@ $^ -lc -lsmartcols $(LDLIBS)
