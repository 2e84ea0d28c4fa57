// SPDX-License-Identifier: GPL-2.0-only
/* The model test's steps that give permits back: releases, cached ones, sharers and exits. */
#include "cache_word.h"
#include "gates.h"
#include "model_compare.h"

static int predict_release(int process, unsigned int permits)
{
	return ref_release(&now.ref, process, agents[process].user, permits, 0, 0);
}

/* @permits 0 is "all", @label 0 is "any". */
static void release(int agent, int process, unsigned int permits, char label)
{
	struct lane *lane = &agents[agent].prompt;
	int pidfd = process == agent ? 0 : pidfd_of(agent, process);
	unsigned int need = label && now.options & SIZES && one_in(2) ? 1 + below(3) : 0;
	int expected = ref_release(&now.ref, process, agents[process].user, permits, label, need);
	const struct ref_entry *hold = ref_hold_of(&now.ref, process);

	counts.deferred += expected > 0 && hold && *hold->leaving.names;
	record_step("%d releases %u (0 is all) of %d, label '%c', need %u", agents[agent].pid, permits,
		    agents[process].pid, label ?: ' ', need);
	if (permits && !label && !pidfd && one_in(2)) {
		compare_result(expected < 0 ? expected : 0,
			       agent_call(&agents[agent], SYS_ioctl, now.sem, KSEM_IOC_UP, permits));
		return;
	}
	lane->text = label;
	lane->release.need = need;
	lane->release.base = (struct ksem_ioc_release){
		.permits = permits, .pidfd = pidfd,
		.flags = (pidfd ? KSEM_RELEASE_PIDFD : 0) | (permits ? 0 : KSEM_RELEASE_ALL),
		.label = label ? (uintptr_t)&lane->text : 0, .label_len = !!label,
	};
	compare_result(expected, agent_ioctl(agent, now.sem,
					     need ? KSEM_IOC_RELEASE_V2 : KSEM_IOC_RELEASE, &lane->release));
}

bool step_release(int agent)
{
	unsigned int permits = one_in(5) ? 0 : sized(1 + below(one_in(2) ? 1 : 3));
	char label = one_in(now.options & SLOTS ? 4 : 30) ? 'a' + below(REF_SLOTS) : 0;
	int process = pick_process(agent);

	if (!now.ref.unowned && !ref_hold_of(&now.ref, process) && !one_in(4))
		return false;
	release(agent, process, permits, label);
	return true;
}

/* These three run in the agent. The recall after 50 ms must not change their results. */
static atomic_ullong *own_word(void)
{
	static atomic_ullong *word;

	word = word ?: word_new();
	return word;
}

static long take_cached(struct lane *lane)
{
	lane->word.sufficed = word_take(own_word(), lane->word.permits);
	return lane->word.sufficed ? 0 : raw_try(now.sem, lane->word.permits);
}

static long return_cached(struct lane *lane)
{
	long result;

	lane->word.sufficed = word_return(own_word(), lane->word.permits);
	result = lane->word.sufficed ? 0 : raw_cache(now.sem, lane->word.permits, own_word());
	lane->word.after = *own_word();
	return result == 1 ? 0 : result;
}

static void use_word(int agent, bool take, unsigned int permits)
{
	struct lane *lane = &agents[agent].prompt;
	struct ref_wish wish = plain_wish(agent, permits);
	struct ref_ticket ticket;
	int expected;

	record_step("%d %s %u through its word", agents[agent].pid, take ? "takes" : "returns",
		    permits);
	expected = take ? ref_request(&now.ref, &ticket, &wish, REF_TRY) :
			  predict_release(agent, permits);
	lane->word.permits = permits;
	compare_result(expected < 0 ? expected : 0,
		       lane_run(lane, take ? take_cached : return_cached));
	if (!take && lane->word.after && (now.watch || !ref_may_cache(&now.ref, agent)))
		differ("the word", "zero", "not zero");
	counts.word_steps += lane->word.sufficed;
	now.ages_unsure = true;
	settle();
}

bool step_word(int agent)
{
	for (int left = 1 + below(6); left; left--) {
		bool holds = ref_hold_of(&now.ref, agent);

		use_word(agent, one_in(5) ? holds : !holds, 1 + one_in(4));
	}
	return true;
}

/* The descriptor moves to this process, so that no agent's exit closes it. */
static int take_descriptor(int agent, int fd)
{
	int pidfd = SYS(syscall(SYS_pidfd_open, agents[agent].pid, 0));
	int copy = SYS(syscall(SYS_pidfd_getfd, pidfd, fd, 0));

	close(pidfd);
	agent_close(agent, fd);
	return copy;
}

bool step_keep(int agent)
{
	struct ksem_ioc_keep *keep = &agents[agent].prompt.keep;
	int sharer = below(REF_SHARERS), fd;

	if (now.sharers[sharer]) {
		record_step("sharer %d is closed", sharer);
		close(now.sharers[sharer]);
		now.sharers[sharer] = 0;
		ref_close_sharer(&now.ref, sharer);
		return true;
	}
	*keep = (struct ksem_ioc_keep){ .id = one_in(2) ? pick_id(0) : 0 };
	record_step("%d keeps %llu as sharer %d", agents[agent].pid, keep->id, sharer);
	fd = agent_ioctl(agent, now.sem, KSEM_IOC_KEEP, keep);
	compare_result(ref_keep(&now.ref, sharer, keep->id, agent), fd < 0 ? fd : 0);
	if (fd >= 0)
		now.sharers[sharer] = take_descriptor(agent, fd);
	return true;
}

/* The gate goes again at once, so that only the open remains, as one more sharer. */
bool step_open(int agent)
{
	const struct ref_entry *hold = ref_hold_of(&now.ref, agent);
	int sharer = below(REF_SHARERS), fd;
	char label;

	/* With one permit, an open is no more than a keep descriptor. */
	if (now.sharers[sharer] || !hold || !*hold->labels.names ||
	    (hold->wish.permits == 1 && !one_in(8)))
		return false;
	label = hold->labels.names[below(strlen(hold->labels.names))];
	if (!strchr(now.ref.config.labels, label))
		return false;
	record_step("%d opens the device of '%c' as sharer %d", agents[agent].pid, label, sharer);
	MUST(gate_add_with(&zero_gate, now.sem, TERMS(.slot = (char[]){ label, '\0' })));
	fd = MUST(agent_call(&agents[agent], SYS_openat, AT_FDCWD, (long)zero_gate.node,
			     O_RDONLY | O_NONBLOCK));
	now.sharers[sharer] = take_descriptor(agent, fd);
	MUST(gate_remove(&zero_gate));
	SYS(unlink(zero_gate.node));
	ref_open(&now.ref, sharer, agent, label);
	counts.opens++;
	if (!one_in(4))
		release(agent, agent, one_in(3) ? 0 : 1, one_in(3) ? 0 : label);
	return true;
}

bool step_adopt(int agent)
{
	int sharer = below(REF_SHARERS), pidfd, fd, expected;

	if (!now.sharers[sharer] || now.ref.sharers[sharer].label)
		return false;
	record_step("%d adopts through sharer %d", agents[agent].pid, sharer);
	pidfd = MUST(agent_call(&agents[agent], SYS_pidfd_open, getpid(), 0, 0));
	fd = MUST(agent_call(&agents[agent], SYS_pidfd_getfd, pidfd, now.sharers[sharer], 0));
	expected = ref_adopt(&now.ref, sharer, agent, agents[agent].user);
	compare_result(expected, agent_ioctl(agent, fd, KSEM_IOC_ADOPT, NULL));
	agent_close(agent, fd);
	agent_close(agent, pidfd);
	counts.adoptions += !expected;
	return true;
}

static bool asked_by(const struct ref_entry *entry, int agent)
{
	for (int i = 0; i < REQUESTS; i++)
		if (entry->ticket == &now.polled[agent][i].ticket)
			return true;
	return entry->ticket == &now.blocking[agent].ticket;
}

static bool belongs_to(const struct ref_entry *entry, int agent)
{
	return entry->wish.process == agent || asked_by(entry, agent);
}

/*
 * A process's requests and its hold end in no stated order. That decides whom
 * the options let in, which labels they get, how far an unowned grant can go
 * back, and whether a request of its own or on its behalf is granted on the way out.
 */
static bool exit_is_predictable(int agent)
{
	int own = 0, own_waiting = 0, asked = 0, others_waiting = 0, waiting_for_it = 0;

	for_each_entry(entry, &now.ref) {
		own += belongs_to(entry, agent);
		asked += asked_by(entry, agent);
		own_waiting += entry->waiting && belongs_to(entry, agent);
		others_waiting += entry->waiting && !belongs_to(entry, agent);
		waiting_for_it += entry->waiting && entry->wish.process == agent &&
				  !asked_by(entry, agent);
	}
	if (asked && waiting_for_it)
		return false;
	if (own < 2)
		return true;
	if (now.options & ROTATE || (now.options & (ORDERS | RATE | DRAINS) && own_waiting))
		return false;
	return !others_waiting || (!now.ref.unowned && !*now.ref.config.labels &&
				   !(now.options & (ORDERS | PER_USER | RATE)));
}

static void replace_agent(int agent)
{
	now.blocking[agent].open = false;
	memset(now.polled[agent], 0, sizeof(now.polled[agent]));
	memset(now.pidfds[agent], 0, sizeof(now.pidfds[agent]));
	agent_start(&agents[agent], agent, now.options & INHERIT, now.sem);
	for (int other = 0; other < AGENTS; other++) {
		if (now.pidfds[other][agent])
			agent_close(other, now.pidfds[other][agent]);
		now.pidfds[other][agent] = 0;
	}
}

bool step_exit(int agent)
{
	if (!exit_is_predictable(agent))
		return false;
	record_step("%d exits", agents[agent].pid);
	if (one_in(2))
		SYS(kill(agents[agent].pid, SIGKILL));
	else
		lane_begin(&agents[agent].prompt, SYS_exit_group, 0, 0, 0);
	SYS(waitpid(agents[agent].pid, NULL, 0));

	/* What it asked for on behalf of others ends with it too. */
	for_each_entry(entry, &now.ref) {
		if (!belongs_to(entry, agent))
			continue;
		entry->wish.process = agent;
		now.events_unsure |= !!entry->ticket;
	}
	ref_exit(&now.ref, agent);
	/* Some of its requests may have been granted on the way out. */
	if (now.events_unsure)
		now.ref.grants = raw_info(now.sem).grants;
	replace_agent(agent);
	counts.exits++;
	return true;
}
