# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer on the command's parsers. They need no module, so they run on this machine.

FUZZ_SECONDS ?= 10
FUZZERS := $(patsubst selftests/fuzz/%.c,%,$(wildcard selftests/fuzz/*.c))
FUZZED := $(wildcard userspace/cmd/parse*.[ch])

.PHONY: fuzz fuzz-ready

fuzz-ready:
	@bash -c '. selftests/guest/common.sh && need_packages clang libclang-rt-dev' fuzz

build/fuzz/%: selftests/fuzz/%.c selftests/fuzz/fuzz.h $(FUZZED) | fuzz-ready
	@mkdir -p $(@D)
	clang $(CPPFLAGS) -Iuserspace/cmd -std=gnu11 -O1 -g -Wall -Wextra \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^)

fuzz: $(FUZZERS:%=build/fuzz/%) ## fuzz the command's parsers, each for FUZZ_SECONDS
	@for name in $(FUZZERS); do \
		at=build/fuzz/$$name; mkdir -p $$at.corpus; \
		$$at -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$$at. \
			$$at.corpus selftests/fuzz/seeds/$$name 2>$$at.log || \
			{ tail -n 40 $$at.log; exit 1; }; \
		sed -n "s/^Done /fuzz $$name: /p" $$at.log; \
	done
