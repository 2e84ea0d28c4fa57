# SPDX-License-Identifier: GPL-2.0-only
#
# The module's choice of who is next, and its token bucket, compiled unchanged for this machine.

POLICY := build/selftests/host/policy
POLICY_MODULE ?= module
POLICY_CPPFLAGS = -I$(POLICY_MODULE) -I$(POLICY_MODULE)/include -Iselftests/host/policy/include \
	-isystem build/kernel-source/tools/include

# Position-independent programs with gcc 12's sanitizer crash under some kernels' address layouts.
$(POLICY)/%: private override CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all
$(POLICY)/%_test: private override LDFLAGS += -no-pie

# The dialect and the warnings of a kernel build
POLICY_COMPILE = $(COMPILE) $(POLICY_CPPFLAGS) -fno-strict-aliasing -Wno-unused-parameter \
	-Wno-sign-compare

$(POLICY)/policy/%.o: $(POLICY_MODULE)/policy/%.c | build/kselftest
	@mkdir -p $(@D)
	$(POLICY_COMPILE) -c -o $@ $<

$(POLICY)/rbtree.o $(POLICY)/list_sort.o: $(POLICY)/%.o: | build/kselftest
	@mkdir -p $(@D)
	$(POLICY_COMPILE) -w -c -o $@ build/kernel-source/tools/lib/$*.c

$(POLICY)/subject.o $(POLICY)/rate_test: private TEST_CPPFLAGS += $(POLICY_CPPFLAGS) \
	-fno-strict-aliasing

$(POLICY)/choice_test: $(addprefix $(POLICY)/,reference.o subject.o rbtree.o list_sort.o \
	policy/policy.o policy/slots.o policy/forecast.o policy/sizes.o)
$(POLICY)/rate_test: $(POLICY)/policy/rate.o
