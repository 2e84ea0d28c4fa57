# SPDX-License-Identifier: MIT
# libksem, shared and static, from one set of position-independent objects.

LIB_SONAME := libksem.so.1
LIB_MAP := userspace/lib/libksem.map
LIB_OBJECTS := $(patsubst %.c,build/%.o,$(wildcard userspace/lib/*.c))

$(LIB_OBJECTS): override CFLAGS += -fPIC -fno-semantic-interposition

build/lib/libksem.a: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

build/lib/libksem.so.$(VERSION): $(LIB_OBJECTS) $(LIB_MAP)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIB_SONAME),-z,defs \
		-Wl,--version-script=$(LIB_MAP) -o $@ $(LIB_OBJECTS)

build/lib/$(LIB_SONAME): build/lib/libksem.so.$(VERSION)
	ln -sf $(<F) $@

build/lib/libksem.so: build/lib/$(LIB_SONAME)
	ln -sf $(<F) $@
