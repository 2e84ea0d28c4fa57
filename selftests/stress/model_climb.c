// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts that only many steps make large. Permits on dropped slots take nothing
 * from the limit, so an ordinary user who fills a pool and replaces its slots,
 * again and again, holds ever more. This reference has what the other lacks for
 * that: any number of slots, and counts that cannot wrap.
 */
#include "model_compare.h"

#define ALL_SLOTS	(1 << 16)
#define REFUSALS	20	/* that end a climb */

/* A slot's label is its number. */
static struct climb {
	int sem;
	unsigned int width, per_slot;	/* of every list */
	unsigned int nr_made, nr_in_use;
	unsigned int list[KSEM_SLOTS_MAX];
	unsigned int used[ALL_SLOTS];
	unsigned long long held, peak;
	unsigned int refusals;
	unsigned long first_not_refused;	/* the step, or 0 */
	unsigned long steps;
} climb;

static unsigned int free_permits(void)
{
	unsigned int permits = 0;

	for (unsigned int i = 0; i < climb.width; i++)
		permits += climb.per_slot - climb.used[climb.list[i]];
	return permits;
}

static void set_used(unsigned int slot, unsigned int permits)
{
	climb.nr_in_use += !!permits - !!climb.used[slot];
	climb.held += (int64_t)permits - climb.used[slot];
	climb.used[slot] = permits;
	climb.peak = MAX(climb.peak, climb.held);
}

/* All new slots, but that now and then an earlier one comes back. */
static void replace_slots(void)
{
	static char labels[KSEM_SLOTS_MAX * sizeof("65535")];
	unsigned int list[KSEM_SLOTS_MAX], dropped = climb.nr_in_use;
	char *end = labels;
	bool too_many;
	int result;

	CHECK(climb.nr_made + climb.width <= ALL_SLOTS);
	for (unsigned int i = 0; i < climb.width; i++) {
		list[i] = !i && climb.nr_made && one_in(16) ? below(climb.nr_made) : climb.nr_made + i;
		dropped -= !!climb.used[list[i]];
		end += sprintf(end, i ? ",%u" : "%u", list[i]);
	}
	too_many = climb.held > KSEM_HELD_MAX - KSEM_LIMIT_MAX || dropped > KSEM_SLOTS_MAX;
	record_step("set %u slots from %u, dropping %u", climb.width, list[0], dropped);
	result = raw_set(climb.sem, .set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT,
			 .per_slot = climb.per_slot, .slots = (uintptr_t)labels,
			 .slots_len = end - labels);
	if (result) {
		compare_result(too_many ? -EOVERFLOW : 0, result);
		climb.refusals++;
		return;
	}
	/* That fails the case too, but first see what it leads to. */
	if (too_many && !climb.first_not_refused)
		climb.first_not_refused = climb.steps;
	memcpy(climb.list, list, climb.width * sizeof(*list));
	climb.nr_made += climb.width;
}

static void fill_slots(void)
{
	unsigned int room = free_permits(), permits = room + (!room || one_in(16)), open = 0;
	bool fits;

	for (unsigned int i = 0; i < climb.width; i++)
		open += climb.used[climb.list[i]] < climb.per_slot;
	/* It gets as many different slots as it could on an idle semaphore. */
	fits = permits <= room && open >= MIN(permits, climb.width);
	record_step("try %u", permits);
	compare_result(permits > climb.width * climb.per_slot ? -ERANGE : fits ? 0 : -EAGAIN,
		       raw_try(climb.sem, permits));
	for (unsigned int i = 0; fits && i < climb.width; i++)
		set_used(climb.list[i], climb.per_slot);
}

static void release_some(void)
{
	unsigned int slot = below(climb.nr_made), has = climb.used[slot];
	unsigned int permits = has && one_in(2) ? has : 1 + below(has + 1);
	char label[16];
	struct ksem_ioc_release release = { .permits = permits, .label = (uintptr_t)label };

	release.label_len = sprintf(label, "%u", slot);
	record_step("release %u of slot %u", permits, slot);
	compare_result(permits > has ? -EPERM : (int)permits,
		       raw_ioctl(climb.sem, KSEM_IOC_RELEASE, &release));
	if (permits <= has)
		set_used(slot, has - permits);
}

static void compare_counts(void)
{
	struct ksem_rec_info_v2 info = raw_info_v2(climb.sem);
	char expected[64], got[64];

	sprintf(expected, "held %llu free %u holders %d", climb.held,
		free_permits(), !!climb.held);
	sprintf(got, "held %u free %u holders %u", info.base.held, info.free, info.base.holders);
	if (strcmp(expected, got))
		differ("INFO", expected, got);
}

static void climb_with(unsigned int width, unsigned int per_slot)
{
	memset(&climb, 0, sizeof(climb));
	climb.width = width;
	climb.per_slot = per_slot;
	climb.sem = MUST(raw_open_temporary(PREFIX "climb", 0));
	forget_steps();
	replace_slots();
	while (climb.refusals < REFUSALS) {
		climb.steps++;
		/* Once at the bound, fall below it often enough to cross it again. */
		if (one_in(climb.refusals ? 2 : 16))
			release_some();
		else if (!free_permits() == one_in(16))
			fill_slots();
		else
			replace_slots();
		compare_counts();
		progress();
	}
	if (climb.first_not_refused)
		fail("step %lu was not refused", climb.first_not_refused);
	compare_result(climb.held, raw_ioctl(climb.sem, KSEM_IOC_RELEASE,
					     &(struct ksem_ioc_release){ .flags = KSEM_RELEASE_ALL }));
	expect_all_free(climb.sem);
	close(climb.sem);
}

void climb_to_the_bounds(void)
{
	unsigned long long steps = 0, peak = 0, climbs;

	become_user(ALICE, NO_GROUP);
	/* In turn, the bound on permits and that on dropped slots */
	for (climbs = 0; climbs < amount(4, 20, 200); climbs++) {
		unsigned int width = climbs % 2 ? 256U << below(3) : 1 + below(1 + climbs);

		climb_with(width, climbs % 2 ? 1 + below(3) : KSEM_LIMIT_MAX / width);
		steps += climb.steps;
		peak = MAX(peak, climb.peak);
	}
	summary("%llu steps, with up to %llu permits held and %llu times EOVERFLOW",
		steps, peak,
		climbs * REFUSALS);
}
