# SPDX-License-Identifier: GPL-2.0-only
# The ksem command. libksem is linked in, so that it runs in place and starts sooner.

CMD_SOURCES := $(wildcard userspace/cmd/*.[ch] userspace/cmd/*/*.[ch])
CMD_OBJECTS := $(patsubst %.c,build/%.o,$(filter %.c,$(CMD_SOURCES)))

$(CMD_OBJECTS) build/static/ksem: private override CPPFLAGS += -iquote userspace/cmd

build/bin/ksem: $(CMD_OBJECTS) build/lib/libksem.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS) -lsmartcols

# With musl, because a static glibc would still load the image's name services.
STATIC_CC ?= musl-gcc

.PHONY: static
static: build/static/ksem ## the command as one file that runs in any container image

build/static/libsmartcols.a:
	userspace/cmd/musl-libraries $(@D)

build/static/ksem: $(CMD_SOURCES) $(wildcard userspace/lib/*.[ch] userspace/include/*.h) \
		dkms.conf $(if $(filter musl-gcc,$(STATIC_CC)),build/static/libsmartcols.a)
	@mkdir -p $(@D)
	$(STATIC_CC) $(CPPFLAGS) -isystem $(@D)/include $(CFLAGS) $(LDFLAGS) -L$(@D) \
		-static -s -pthread -o $@ $(filter %.c,$^) -lsmartcols
