# SPDX-License-Identifier: GPL-2.0-only
# The ksem command. libksem is linked in, so that it runs in place and starts sooner.

CMD_OBJECTS := $(patsubst %.c,build/%.o,$(wildcard userspace/cmd/*.c))

build/bin/ksem: $(CMD_OBJECTS) build/lib/libksem.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)
