# SPDX-License-Identifier: GPL-2.0-only
#
# The benchmark. MEASURES and CLOCKS choose a part of it; see selftests/bench/run.

BENCH := build/selftests/bench/bench
SELFTESTS += $(BENCH)

$(BENCH): $(patsubst %.c,build/%.o,$(wildcard selftests/bench/*.c)) build/lib/libksem.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

.PHONY: bench bench-docs

bench: $(BENCH) build/bin/ksem ## measure ksem and its peers, in guests on KERNEL
	@selftests/bench/run -k $(KERNEL) $(addprefix -c ,$(CLOCKS)) $(MEASURES)

bench-docs: $(BENCH) build/bin/ksem ## measure, and refresh docs/performance.md and its chart
	@selftests/bench/run --docs
