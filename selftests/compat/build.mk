# SPDX-License-Identifier: GPL-2.0-only

SELFTESTS += build/selftests/compat/old_module_client

build/selftests/compat/old_module_client: build/selftests/compat/old_module_client.o \
		build/lib/libksem.so
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $< -Lbuild/lib -lksem \
		-Wl,-rpath,'$$ORIGIN/../../lib' $(LDLIBS)
