// SPDX-License-Identifier: GPL-2.0-only
/* What one process pays when nobody else wants a permit. */
#include "measure.h"
#include "pairs.h"
#include "peers.h"
#include "process.h"
#include "scratch.h"

MEASURE(uncontended)
{
	struct lock locks[MAX_PEERS];
	size_t count = every_lock(locks);

	for_each_round(ROUNDS) {
		for (size_t i = 0; i < count; i++)
			report_pairs("uncontended", &locks[i], 1);
	}
}

struct resize {
	struct ksem *sem;
	unsigned int limit;
};

static void grow_and_shrink(void *arg)
{
	struct resize *resize = arg;
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = resize->limit };

	MUST(ksem_set(resize->sem, &config));
	config.limit = 1;
	MUST(ksem_set(resize->sem, &config));
}

static void report_resize(const char *name, struct ksem *sem, unsigned int limit)
{
	struct resize resize = { sem, limit };

	report(name, "ksem", "ns", time_calls(2500, grow_and_shrink, &resize) / 2);
}

MEASURE(weights)
{
	static const unsigned int weights[] = { 1, 2, 3, 4, 8, 100, 10000, KSEM_LIMIT_MAX };
	struct lock ioctls = new_lock(&ioctl_peer, KSEM_LIMIT_MAX);
	struct lock library = new_lock(&ksem_peer, KSEM_LIMIT_MAX);
	struct lock sysv = new_lock(&sysv_peer, 10000);
	struct ksem *resized = scratch_semaphore("resize", 0, 1);

	for_each_round(ROUNDS) {
		for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
			char name[32];

			snprintf(name, sizeof(name), "weight-%u", weights[i]);
			report_pairs(name, &ioctls, weights[i]);
		}
		report_pairs("weight-10000", &sysv, 10000);
		report_pairs("weight-1048576", &library, KSEM_LIMIT_MAX);
		report_resize("resize-2", resized, 2);
		report_resize("resize-1048576", resized, KSEM_LIMIT_MAX);
	}
}

struct slots {
	struct ksem *sem;
	unsigned int count;
	char *expected;
	struct ksem_options options;
	pid_t other;
};

static void hold_all_but_last(void *arg)
{
	struct slots *slots = arg;

	MUST(ksem_acquire(slots->sem, slots->count - 1));
}

static void take_a_slot(void *arg)
{
	struct slots *slots = arg;
	struct ksem_slot slot;

	MUST(ksem_acquire_with(slots->sem, 1, &slots->options, &slot, 1));
	if (strcmp(slot.label, slots->expected))
		errx(1, "got label %s, not %s", slot.label, slots->expected);
	MUST(ksem_release(slots->sem, 1));
}

static struct slots make_slots(unsigned int count, bool others_held, bool named)
{
	char *labels = numbered_labels(0, count);
	struct ksem_config config = { .set = KSEM_CONFIG_SLOTS, .slots = labels };
	struct slots slots = {
		.sem = scratch_configured(&config),
		.count = count,
		.expected = numbered_labels(others_held || named ? count - 1 : 0, 1),
	};

	if (named)
		slots.options = (struct ksem_options){ KSEM_WANTS, .wants = slots.expected };
	if (others_held)
		slots.other = start_bystander(hold_all_but_last, &slots);
	free(labels);
	return slots;
}

static void compare_slots(const char *subject, bool others_held, bool named)
{
	struct slots few = make_slots(4, others_held, named);
	struct slots many = make_slots(KSEM_SLOTS_MAX, others_held, named);

	for_each_round(ROUNDS) {
		report("slots-4", subject, "ns", time_calls(1000, take_a_slot, &few));
		report("slots-4096", subject, "ns", time_calls(1000, take_a_slot, &many));
	}
	if (others_held) {
		end_process(few.other);
		end_process(many.other);
	}
}

MEASURE(slots)
{
	struct lock plain = new_lock(&ioctl_peer, 4);

	for_each_round(ROUNDS)
		report("slots-4", "no slots, by ioctls", "ns", pair_ns(&plain, 1));
	compare_slots("all free", false, false);
	compare_slots("only the last free", true, false);
	compare_slots("the last by name", false, true);
}
