# SPDX-License-Identifier: GPL-2.0-only

STRESS := $(addprefix build/selftests/stress/,chaos model malformed faults unload limits)
SELFTESTS += $(STRESS)

build/selftests/stress/%.o: override CPPFLAGS += -Iselftests/include

build/selftests/stress/chaos: build/selftests/stress/chaos_worker.o
build/selftests/stress/model: $(patsubst %,build/selftests/stress/model_%.o,agent compare reference)

# Static, because an emulated fork or exec pays for every mapping.
$(STRESS): %: %.o build/selftests/stress/runner.o
	$(CC) $(CFLAGS) $(LDFLAGS) -static -pthread -o $@ $^

.PHONY: stress torture
stress: $(STRESS)

torture: guest-ready stress ## the long stress tests, on 6.12 and the debug kernel (SEED=NUMBER)
	selftests/guest/boot -k 6.12 -t 3600 env SEED=$(SEED) selftests/stress/run long
	selftests/guest/boot -k debug -t 3600 env SEED=$(SEED) selftests/stress/run long
	$(MAKE) fuzz FUZZ_SECONDS=30
