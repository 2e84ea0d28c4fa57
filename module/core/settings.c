// SPDX-License-Identifier: GPL-2.0-only
/* Applying settings to a new or a live semaphore, all or none. */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/access.h"
#include "core/boost_fork.h"
#include "core/event.h"
#include "core/labels.h"
#include "core/lock.h"
#include "core/queue.h"
#include "core/settings.h"
#include "core/time_limit.h"

#define KSEM_CONFIG_TERMS	(KSEM_CONFIG_MAX_HOLD | KSEM_CONFIG_GRACE)
#define KSEM_CONFIG_TOKENS	(KSEM_CONFIG_RATE | KSEM_CONFIG_BURST)
#define KSEM_CONFIG_POLICY	(KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_ORDER | \
				 KSEM_CONFIG_PER_USER | KSEM_CONFIG_INHERIT)

/* The settings that depend on each other. */
struct ksem_settings {
	const struct ksem_slots *slots;
	u32 per_slot, limit, order, per_user, inherit, rate, burst;
	u64 max_hold_ns, grace_ns, rate_period_ns;
};

/* What a change may need, got before the lock is taken. */
struct ksem_spares {
	struct ksem_queue *queue;
	struct ksem_quota *quota;
	struct ksem_time_limit *time_limit;
	struct ksem_rate *rate;
	bool probe;
};

static void ksem_settings_read(struct ksem_settings *settings, const struct ksem_sem *sem)
{
	const struct ksem_queue *queue = sem->queue;

	*settings = (struct ksem_settings){ .limit = sem->limit, .per_user = KSEM_UNLIMITED };
	if (!queue)
		return;
	settings->slots = queue->policy.slots;
	settings->per_slot = settings->slots ? settings->slots->per_slot : 0;
	settings->order = queue->policy.order;
	settings->per_user = queue->policy.per_user;
	settings->inherit = queue->policy.inherit;
	if (queue->rate) {
		settings->rate = queue->rate->permits;
		settings->burst = queue->rate->burst;
		settings->rate_period_ns = queue->rate->period_ns;
	}
	if (queue->time_limit) {
		settings->max_hold_ns = queue->time_limit->max_hold_ns;
		settings->grace_ns = queue->time_limit->grace_ns;
	}
}

static bool ksem_settings_resize(struct ksem_settings *settings, const struct ksem_config *config)
{
	u32 set = config->set;

	if (set & KSEM_CONFIG_SLOTS) {
		if (!config->slots && !(set & KSEM_CONFIG_LIMIT))
			return false;
		if (!settings->slots)
			settings->per_slot = 1;
		settings->slots = config->slots;
	}
	if (!settings->slots) {
		if (set & KSEM_CONFIG_LIMIT)
			settings->limit = config->limit;
		return !(set & KSEM_CONFIG_PER_SLOT) && settings->limit <= KSEM_LIMIT_MAX;
	}
	if (set & KSEM_CONFIG_PER_SLOT)
		settings->per_slot = config->per_slot;
	settings->limit = settings->slots->nr * settings->per_slot;
	return !(set & KSEM_CONFIG_LIMIT) &&
	       settings->per_slot <= KSEM_LIMIT_MAX / settings->slots->nr;
}

static bool ksem_settings_reorder(struct ksem_settings *settings, const struct ksem_config *config)
{
	if (config->set & KSEM_CONFIG_ORDER)
		settings->order = config->order;
	if (config->set & KSEM_CONFIG_PER_USER)
		settings->per_user = config->per_user;
	if (config->set & KSEM_CONFIG_INHERIT)
		settings->inherit = config->inherit;
	return settings->order <= KSEM_ORDER_ANY && settings->inherit <= 1 && settings->per_user &&
	       (settings->per_user <= KSEM_LIMIT_MAX || settings->per_user == KSEM_UNLIMITED);
}

static bool ksem_settings_retime(struct ksem_settings *settings, const struct ksem_config *config)
{
	if (config->set & KSEM_CONFIG_MAX_HOLD) {
		if (!settings->max_hold_ns)
			settings->grace_ns = KSEM_GRACE_DEFAULT_NS;
		settings->max_hold_ns = config->max_hold_ns;
	}
	if (config->set & KSEM_CONFIG_GRACE) {
		if (!settings->max_hold_ns)
			return false;
		settings->grace_ns = config->grace_ns;
	}
	if (config->set & KSEM_CONFIG_RATE) {
		settings->rate = config->rate;
		settings->burst = config->rate;
		settings->rate_period_ns = config->rate_period_ns;
	}
	if (config->set & KSEM_CONFIG_BURST) {
		if (!config->burst)
			return false;
		settings->burst = config->burst;
	}
	return max(settings->max_hold_ns, settings->grace_ns) <= KSEM_DURATION_MAX_NS &&
	       ksem_rate_valid(settings->rate, settings->rate_period_ns, settings->burst);
}

/* These need to know who holds what. */
static bool ksem_settings_need_holds(const struct ksem_settings *settings)
{
	return settings->slots || settings->order == KSEM_ORDER_FAIR ||
	       settings->per_user != KSEM_UNLIMITED || settings->max_hold_ns || settings->inherit;
}

/* Turn @settings into what @config would make of them. */
static int ksem_settings_merge(struct ksem_settings *settings, const struct ksem_config *config,
			       bool unowned)
{
	if (!ksem_settings_resize(settings, config) || !ksem_settings_reorder(settings, config) ||
	    !ksem_settings_retime(settings, config))
		return -EINVAL;
	return unowned && ksem_settings_need_holds(settings) ? -EINVAL : 0;
}

/* Would @config do for a new semaphore? Asked even if the name turns out to exist. */
int ksem_settings_check_new(const struct ksem_config *config, bool unowned)
{
	struct ksem_settings settings = { .per_user = KSEM_UNLIMITED };

	if (!(config->set & (KSEM_CONFIG_LIMIT | KSEM_CONFIG_SLOTS)) ||
	    config->set & KSEM_CONFIG_PERMANENT || ksem_settings_merge(&settings, config, unowned))
		return -EINVAL;
	if (config->set & KSEM_CONFIG_INITIAL && (!unowned || config->initial > settings.limit))
		return -EINVAL;
	return 0;
}

static void ksem_spares_free(struct ksem_spares *spares)
{
	kfree(spares->queue);
	kfree(spares->quota);
	kfree(spares->rate);
	ksem_time_limit_put(spares->time_limit);
	if (spares->probe)
		ksem_boost_fork_put();
}

/* Only once the change is known to be allowed, since every fork on the machine pays for it. */
static int ksem_spares_get_probe(struct ksem_spares *spares)
{
	int err = ksem_boost_fork_get();

	spares->probe = !err;
	return err;
}

/* Call ksem_spares_free() whatever the result. */
static int ksem_spares_get(struct ksem_spares *spares, const struct ksem_sem *sem,
			   const struct ksem_config *config, bool creating)
{
	bool options = config->slots || config->order || config->inherit || config->max_hold_ns ||
		       config->rate || (config->per_user && config->per_user != KSEM_UNLIMITED);

	*spares = (struct ksem_spares){};
	if (options && !READ_ONCE(sem->queue)) {
		spares->queue = ksem_queue_new();
		if (!spares->queue)
			return -ENOMEM;
	}
	if (creating || config->set & KSEM_CONFIG_OWNER) {
		spares->quota = ksem_quota_new();
		if (!spares->quota)
			return -ENOMEM;
	}
	if (config->rate) {
		spares->rate = kzalloc(sizeof(*spares->rate), GFP_KERNEL_ACCOUNT);
		if (!spares->rate)
			return -ENOMEM;
	}
	if (config->set & KSEM_CONFIG_TERMS) {
		spares->time_limit = ksem_time_limit_new();
		if (!spares->time_limit)
			return -ENOMEM;
	}
	return 0;
}

static void ksem_settings_store_options(struct ksem_queue *queue, struct ksem_config *config,
					const struct ksem_settings *settings,
					struct ksem_spares *spares)
{
	struct ksem_policy *policy = &queue->policy;

	if (config->set & KSEM_CONFIG_SLOTS) {
		ksem_slots_replace(queue, config->slots);
		config->slots = NULL;
	}
	if (config->set & (KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT) && policy->slots)
		ksem_slots_index(policy->slots, settings->per_slot);
	if (config->set & KSEM_CONFIG_POLICY) {
		policy->order = settings->order;
		policy->per_user = settings->per_user;
		/* The semaphore takes the spare reference to the probe, or leaves its own. */
		if (policy->inherit != settings->inherit)
			spares->probe = policy->inherit;
		policy->inherit = settings->inherit;
		ksem_policy_reconfigure(policy);
	}
	if (!settings->rate != !queue->rate)
		swap(queue->rate, spares->rate);
	if (config->set & KSEM_CONFIG_TOKENS && queue->rate)
		ksem_rate_set(queue->rate, settings->rate, settings->rate_period_ns,
			      settings->burst, ktime_get_ns());
	if (config->set & KSEM_CONFIG_TERMS) {
		ksem_time_limit_put(queue->time_limit);
		queue->time_limit = NULL;
		spares->time_limit->max_hold_ns = settings->max_hold_ns;
		spares->time_limit->grace_ns = settings->grace_ns;
		if (settings->max_hold_ns)
			swap(queue->time_limit, spares->time_limit);
	}
}

static int ksem_settings_charge(struct ksem_sem *sem, const struct ksem_config *config, kuid_t uid,
				struct ksem_spares *spares)
{
	unsigned int label_bytes = sem->charge.label_bytes;

	if (config->set & KSEM_CONFIG_SLOTS && sem->queue)
		label_bytes = ksem_slots_bytes_after(sem->queue, config->slots);
	else if (!spares->quota)
		return 0;
	return ksem_quota_charge(&sem->charge, uid, label_bytes, &spares->quota);
}

/* KSEM_AGAIN asks for ksem_spares_get_probe() first. */
static int ksem_settings_apply(struct ksem_sem *sem, struct ksem_config *config,
			       struct ksem_spares *spares)
{
	kuid_t uid = config->set & KSEM_CONFIG_OWNER ? config->uid : sem->uid;
	kgid_t gid = config->set & KSEM_CONFIG_GROUP ? config->gid : sem->gid;
	struct ksem_settings settings;
	bool inherited;
	int err;

	ksem_settings_read(&settings, sem);
	inherited = settings.inherit;
	err = ksem_settings_merge(&settings, config, sem->unowned) ?:
	      ksem_access_chown(sem, uid, gid);
	if (err)
		return err;
	if (settings.inherit && !KSEM_CAN_INHERIT)
		return -EOPNOTSUPP;
	if (settings.inherit && !inherited && !spares->probe)
		return capable(CAP_SYS_NICE) ? KSEM_AGAIN : -EPERM;
	if (spares->queue)
		ksem_queue_attach(sem, &spares->queue);
	if (config->slots)
		err = ksem_slots_check_change(sem, config->slots);
	err = err ?: ksem_settings_charge(sem, config, uid, spares);
	if (err)
		return err;

	if (sem->queue)
		ksem_settings_store_options(sem->queue, config, &settings, spares);
	sem->plain = !sem->unowned && !settings.rate && !ksem_settings_need_holds(&settings);
	sem->limit = settings.limit;
	if (config->set & KSEM_CONFIG_OWNER)
		sem->system = ksem_access_is_admin() || (sem->system && uid_eq(uid, sem->uid));
	sem->uid = uid;
	sem->gid = gid;
	if (config->set & KSEM_CONFIG_MODE)
		sem->mode = config->mode;
	if (config->set & KSEM_CONFIG_MAX_WAITERS)
		sem->max_waiters = config->max_waiters;
	if (config->set & KSEM_CONFIG_PERMANENT)
		sem->temporary = false;
	return 0;
}

/* Set up @sem, which nobody else can see yet, from a @config that has been checked. */
int ksem_settings_create(struct ksem_sem *sem, struct ksem_config *config)
{
	struct ksem_spares spares;
	int err;

	err = ksem_spares_get(&spares, sem, config, true) ?:
	      ksem_settings_apply(sem, config, &spares);
	if (err == KSEM_AGAIN)
		err = ksem_spares_get_probe(&spares) ?: ksem_settings_apply(sem, config, &spares);
	ksem_spares_free(&spares);
	if (err)
		return err;
	sem->rank = config->rank;
	if (config->set & KSEM_CONFIG_INITIAL)
		sem->held = sem->limit - config->initial;
	ksem_count_set(&sem->count, ksem_sem_free(sem));
	return 0;
}

/* The room that some waiter lacks for labels from @slots, after giving out @spare; or 0. */
static u32 ksem_settings_room_lacking(struct ksem_sem *sem, const struct ksem_slots *slots,
				      struct ksem_uses *spare)
{
	struct ksem_request *request, *next;
	u32 room;

	if (!sem->nr_waiters)
		return 0;
	ksem_for_each_waiting(request, next, sem) {
		room = ksem_uses_needed(slots, request->waiter.group, request->waiter.permits);
		if (room > request->hold.uses.room)
			ksem_uses_enlarge(&request->hold.uses, spare);
		if (room > request->hold.uses.room) {
			/* The next search starts here. */
			list_rotate_to_front(&request->waiter.node, &sem->queue->policy.waiters);
			return room;
		}
	}
	return 0;
}

/* A grant cannot allocate, so give every waiter room for the new labels. May drop the lock. */
static int ksem_settings_make_room(struct ksem_sem *sem, const struct ksem_slots *slots)
{
	struct ksem_uses spare = {};
	int err = 0;
	u32 room;

	while (!err && (room = ksem_settings_room_lacking(sem, slots, &spare))) {
		ksem_unlock(sem);
		err = fatal_signal_pending(current) ? -EINTR : ksem_uses_alloc(&spare, room);
		ksem_lock(sem);
	}
	kvfree(spare.use);
	return err;
}

static int ksem_settings_change_locked(struct ksem_sem *sem, struct ksem_config *config,
				       struct ksem_spares *spares)
{
	int err = 0;

	/* The rights are checked again, as they may change while the lock is dropped. */
	if (config->slots)
		err = ksem_access_change(sem) ?: ksem_settings_make_room(sem, config->slots);
	err = err ?: ksem_access_change(sem);
	if (err)
		return err;
	if (sem->removed)
		return -EIDRM;
	if (config->set & KSEM_CONFIG_RANK && config->rank != sem->rank)
		return -EINVAL;
	err = ksem_settings_apply(sem, config, spares);
	if (err)
		return err;
	if (ksem_events_wanted())
		ksem_event_call(sem, KSEM_EVENT_SET, sem->limit);
	ksem_queue_refuse_all(sem);
	return 0;
}

/* Takes the lock. */
int ksem_settings_change(struct ksem_sem *sem, struct ksem_config *config)
{
	struct ksem_spares spares;
	int err;

	if (config->set & KSEM_CONFIG_INITIAL)
		return -EINVAL;
	err = ksem_spares_get(&spares, sem, config, false);
	while (!err) {
		ksem_lock(sem);
		err = ksem_settings_change_locked(sem, config, &spares);
		ksem_unlock(sem);
		if (err != KSEM_AGAIN)
			break;
		err = ksem_spares_get_probe(&spares);
	}
	ksem_spares_free(&spares);
	return err;
}
