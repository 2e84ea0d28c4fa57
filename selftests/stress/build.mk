# SPDX-License-Identifier: GPL-2.0-only

STRESS := $(addprefix build/selftests/stress/,chaos model timers malformed faults unload limits bounds)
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

torture: guest-ready stress ## the long stress tests, the deep search and the fuzzers (SEED=NUMBER, PERCENT=1..100)
	@SEED=$(SEED) selftests/stress/torture $(PERCENT)
