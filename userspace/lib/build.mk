# SPDX-License-Identifier: MIT
# libksem, shared and static, from one set of position-independent objects.

LIBKSEM_SONAME := libksem.so.1
LIBKSEM_MAP := userspace/lib/libksem.map
LIBKSEM_OBJECTS := $(patsubst userspace/lib/%.c,build/lib/%.o,$(wildcard userspace/lib/*.c))

# -fno-plt makes ksem_acquire() and ksem_release() one jump into ioctl().
$(LIBKSEM_OBJECTS): build/lib/%.o: userspace/lib/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-plt -fno-semantic-interposition -MMD -MP -c -o $@ $<

build/lib/$(LIBKSEM_SONAME): $(LIBKSEM_OBJECTS) $(LIBKSEM_MAP)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIBKSEM_SONAME),-z,defs \
		-Wl,--version-script=$(LIBKSEM_MAP) -o $@ $(LIBKSEM_OBJECTS)

build/lib/libksem.so: build/lib/$(LIBKSEM_SONAME)
	ln -sf $(LIBKSEM_SONAME) $@

build/lib/libksem.a: $(LIBKSEM_OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

-include $(LIBKSEM_OBJECTS:.o=.d)
