# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer on the command's parsers. They need no module, so they run on this machine.

FUZZ_SECONDS ?= 10
FUZZERS := $(patsubst selftests/host/fuzz/%.c,%,$(wildcard selftests/host/fuzz/*.c))
FUZZED := $(wildcard $(addprefix userspace/cmd/,parse/*.[ch] output/say.[ch] output/text.[ch] \
	output/users.[ch])) userspace/lib/result.c userspace/lib/size.c

.PHONY: fuzz fuzz-ready $(FUZZERS:%=fuzz-%)

fuzz-ready:
	@bash -c '. selftests/guest/common.sh && need_packages clang libclang-rt-dev' fuzz

build/fuzz/%: selftests/host/fuzz/%.c selftests/host/fuzz/fuzz.h $(FUZZED) | fuzz-ready
	@mkdir -p $(@D)
	clang $(CPPFLAGS) -Iuserspace/cmd -std=gnu11 -O1 -g -Wall -Wextra \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^)

$(FUZZERS:%=fuzz-%): fuzz-%: build/fuzz/%
	@mkdir -p $<.corpus
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<. \
		$<.corpus selftests/host/fuzz/seeds/$* 2>$<.log || { tail -n 40 $<.log; exit 1; }
	@sed -n "s/^Done /fuzz $*: /p" $<.log

fuzz: $(FUZZERS:%=fuzz-%) ## fuzz the command's parsers, each for FUZZ_SECONDS
