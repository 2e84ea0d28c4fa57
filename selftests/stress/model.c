// SPDX-License-Identifier: GPL-2.0-only
/*
 * Model: random steps by several processes, taken one at a time on the module
 * and on the reference. The seed decides every step, so a failure repeats.
 *
 * Left out are the steps whose outcome the ABI leaves to a race: two blocking
 * waits for one process, and some exits (see exit_is_predictable()).
 */
#include "model_compare.h"

struct sequence now;
struct counts counts;
struct agent *agents;

static const struct step {
	unsigned int weight;
	unsigned int needs;
	bool (*take)(int agent);
} steps[] = {
	{ 90, 0, step_release },
	{ 100, 0, step_polled },
	{ 50, 0, step_block },
	{ 25, 0, step_try },
	{ 10, 0, step_try_by_value },
	{ 25, 0, step_set },
	{ 20, 0, step_signal },
	{ 10, 0, step_revoke },
	{ 5, 0, step_exit },
	{ 1, 0, step_remove },
	{ 20, PRIORITIES, step_prioritize },
	{ 25, KEEP, step_keep },
	{ 25, KEEP, step_adopt },
	{ 100, GATES, step_open },
	{ 25, DRAINS, step_drain },
	{ 10, WATCH, step_watch },
	{ 100, CACHE, step_word },
};

static const struct step *take_step(void)
{
	for (;;) {
		const struct step *step = &ANY_OF(steps);

		if (below(100) < step->weight && !(step->needs & ~now.options) &&
		    step->take(below(AGENTS)))
			return step;
	}
}

static unsigned int pick_options(unsigned long sequence)
{
	/* These come first, so that even a short round has each option where it matters. */
	static const unsigned int first[] = {
		0, CACHE | KEEP, SLOTS | WANTS | WATCH, ORDERS | PRIORITIES,
		PER_USER | ORDERS | KEEP, INHERIT | PRIORITIES, RATE | MAX_HOLD | WATCH,
		SLOTS | WANTS | ORDERS | PER_USER | PRIORITIES, CACHE | WATCH,
		SLOTS | KEEP | GATES | WATCH, SLOTS | LARGE | KEEP, LARGE | CACHE | PER_USER,
		SLOTS | SIZES | WATCH, SLOTS | SIZES | WANTS | ORDERS | PER_USER | DRAINS | ROTATE,
		SLOTS | WANTS | DRAINS | ROTATE | PER_USER,
	};
	unsigned int options = random_bits() & (one_in(2) ? random_bits() : ~0U);

	if (sequence < ARRAY_SIZE(first))
		return first[sequence];
	/* A large rate would give a token every few seconds. */
	if (options & LARGE && one_in(2))
		options &= ~RATE;
	if (options & RATE)
		options &= ~LARGE;
	options |= options & GATES ? KEEP : 0;
	/* The page does not say in what order the slots and parts of a shared hold return. */
	if (options & (SIZES | ROTATE) && one_in(2))
		options &= ~(KEEP | GATES | LARGE);
	if (options & (KEEP | LARGE))
		options &= ~(SIZES | ROTATE);
	return options & (WANTS | GATES | SIZES | DRAINS | ROTATE) ? options | SLOTS : options;
}

static void end_sequence(void)
{
	for (int agent = 0; agent < AGENTS; agent++)
		kill_and_reap(agents[agent].pid);
	for (int i = 0; i < REF_SHARERS; i++)
		if (now.sharers[i])
			close(now.sharers[i]);
	EXPECT(0, raw_info(now.sem).holders);
	EXPECT(now.ref.removed ? -EIDRM : 0, raw_remove(now.sem, 0));
	if (now.watch)
		close(now.watch);
	close(now.sem);
}

static unsigned int run_sequence(unsigned int options)
{
	unsigned int taken = 0, left = 200;

	now = (struct sequence){ .options = options };
	new_semaphore();
	for (int agent = 0; agent < AGENTS; agent++)
		agent_start(&agents[agent], agent, options & INHERIT, now.sem);

	while (left) {
		const struct step *step = take_step();

		settle();
		/* A query recalls every word, which the next step must often do for itself. */
		if (step->take != step_word || now.watch || one_in(4))
			compare_state();
		now.ref.nr_events = 0;
		progress();
		taken++;
		/* Little is left to see after a removal. */
		left = now.ref.removed && left > 20 ? 20 : left - 1;
	}
	end_sequence();
	return taken;
}

static void model(void)
{
	unsigned long taken = 0, sequences = 0;

	agents = shared_memory(AGENTS * sizeof(*agents));
	for (; taken < amount(3600, 8000, 60000); sequences++)
		taken += run_sequence(pick_options(sequences));
	printf("# %lu restarts, %lu steps in a word, %lu events, %lu boosts seen\n",
	       counts.restarts, counts.word_steps, counts.events, counts.boosts);
	printf("# %lu adoptions, %lu opens, %lu releases that had to wait for a close\n",
	       counts.adoptions, counts.opens, counts.deferred);
	printf("# %lu polled requests for parts, %lu drains\n", counts.parts, counts.drains);
	summary("%lu steps in %lu sequences, with %lu waits and %lu exits", taken, sequences,
		counts.waits, counts.exits);
}

int main(int argc, char **argv)
{
	static const struct stress_case cases[] = {
		{ "model", model },
		{ "climb", climb_to_the_bounds },
	};

	return run_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
