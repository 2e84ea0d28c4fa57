# SPDX-License-Identifier: GPL-2.0-only
#
# What the library's tests need beyond the default rule.

LIBRARY_TESTS := build/selftests/library
LIBRARY_HEADERS := userspace/include/ksem.h module/include/uapi/linux/ksem.h
LIBRARY_STRICT := -pedantic -Wall -Wextra -Werror -Iuserspace/include -Imodule/include/uapi

SELFTESTS += $(addprefix $(LIBRARY_TESTS)/,consumer header-c99.o header-c11.o header-c++11.o)
SELFTESTS_X86 += $(addprefix $(LIBRARY_TESTS)/,deadline-time32 deadline-time64 cache32)

$(LIBRARY_TESTS)/guard_test: private override CFLAGS += -fexceptions

# The header stands alone, with no feature macro, in each of these dialects.
$(LIBRARY_TESTS)/header-%.o: $(LIBRARY_HEADERS)
	@mkdir -p $(@D)
	$(CC) -x $(if $(findstring ++,$*),c++,c) -std=$* $(LIBRARY_STRICT) -c -o $@ $<

$(LIBRARY_TESTS)/consumer: selftests/library/consumer.cc $(LIBRARY_HEADERS) build/lib/libksem.so
	@mkdir -p $(@D)
	$(CXX) -std=c++11 $(LIBRARY_STRICT) $(CXXFLAGS) $(LDFLAGS) -o $@ $< -Lbuild/lib -lksem \
		-Wl,-rpath,'$$ORIGIN/../../lib'

LIBRARY_SOURCES32 := $(LIBRARY_HEADERS) \
	$(wildcard selftests/library/*.h selftests/lib/*.h userspace/lib/*.[ch])
LIBRARY_LINK32 = i686-linux-gnu-gcc $(CPPFLAGS) $(TEST_CPPFLAGS) -O1 -Wall -Wextra -Wno-psabi -static \
	-pthread -D_FILE_OFFSET_BITS=64 -o $@ $(filter %.c,$^)

$(LIBRARY_TESTS)/deadline-time%: selftests/library/deadline_test.c $(LIBRARY_SOURCES32) \
		| build/kselftest
	@mkdir -p $(@D)
	$(LIBRARY_LINK32) -DTIME_T_BITS=$* -D_TIME_BITS=$*

$(LIBRARY_TESTS)/cache32: selftests/library/cache_test.c $(LIBRARY_SOURCES32) | build/kselftest
	@mkdir -p $(@D)
	$(LIBRARY_LINK32)
