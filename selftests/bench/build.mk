# SPDX-License-Identifier: GPL-2.0-only
#
# The benchmark. MEASURES and CLOCKS choose a part of it; see selftests/bench/run.

BENCH := build/selftests/bench/bench
SELFTESTS += $(BENCH)

# With the shared library, since that is how it calls the peers.
$(BENCH): $(patsubst %.c,build/%.o,$(wildcard selftests/bench/*.c)) build/lib/libksem.so
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,-rpath,'$$ORIGIN/../../lib' -o $@ $^ $(LDLIBS)

$(BENCH): | build/selftests/bench/build-step
build/selftests/bench/build-step: build/selftests/bench/step/step.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

BENCH_CHOICE = -k $(KERNEL) $(addprefix -c ,$(CLOCKS)) $(MEASURES)

.PHONY: bench bench-docs bench-profile

bench bench-docs: build/python/site

bench: $(BENCH) build/bin/ksem ## measure ksem and its peers, in guests on KERNEL
	@selftests/bench/run $(BENCH_CHOICE)

bench-docs: $(BENCH) build/bin/ksem ## measure, and refresh selftests/bench/README.md and its chart
	@selftests/bench/run --docs $(MEASURES)

bench-profile: $(BENCH) build/bin/ksem ## show where MEASURES spend their time, with perf
	@selftests/bench/run --profile $(BENCH_CHOICE)
