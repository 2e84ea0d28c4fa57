# SPDX-License-Identifier: GPL-2.0-only

STRESS := $(addprefix build/selftests/stress/,chaos model timers malformed faults unload limits)
SELFTESTS += $(STRESS)

build/selftests/stress/%.o: override CPPFLAGS += -Iselftests/lib

build/selftests/stress/chaos: $(patsubst %.c,build/%.o,$(wildcard selftests/stress/chaos_*.c))
build/selftests/stress/chaos: build/lib/libksem.a
build/selftests/stress/chaos: private STRESS_LDFLAGS = -Wl,--wrap=ioctl
build/selftests/stress/model: $(patsubst %.c,build/%.o,$(wildcard selftests/stress/model_*.c))
build/selftests/stress/chaos build/selftests/stress/model: build/selftests/stress/events.o

# Static, because an emulated fork or exec pays for every mapping.
$(STRESS): %: %.o build/selftests/stress/runner.o build/selftests/stress/gates.o
	$(CC) $(CFLAGS) $(LDFLAGS) $(STRESS_LDFLAGS) -static -pthread -o $@ \
		$(filter %.o,$^) $(filter %.a,$^)

.PHONY: stress torture
stress: $(STRESS)

STRESS_ROUND = selftests/guest/boot -k $1 -t 7200 env SEED=$(SEED) selftests/stress/run $2

torture: guest-ready stress ## the long stress tests, the deep search and the fuzzers (SEED=NUMBER)
	$(call STRESS_ROUND,6.12,full)
	$(call STRESS_ROUND,6.12-rt,full)
	$(call STRESS_ROUND,5.10,long)
	$(call STRESS_ROUND,newest,long)
	$(call STRESS_ROUND,debug,long)
	$(call STRESS_ROUND,kcsan,long)
	build/selftests/host/interleave/explore_test 2
	build/selftests/host/interleave/explore_test 3 'mutex/*/1/stock'
	$(MAKE) fuzz FUZZ_SECONDS=30
