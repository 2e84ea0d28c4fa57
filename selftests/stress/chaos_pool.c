// SPDX-License-Identifier: GPL-2.0-only
#include "chaos_pool.h"
#include "events.h"

/* The shortest time between two of RATED's tokens. Its burst is its limit. */
#define TOKEN_NS (MSEC / 2)

static const struct pool templates[POOLS] = {
	[MUTEX] = { PREFIX "mutex", .limit = 1 },
	[WEIGHTED] = { PREFIX "weighted", .limit = 4 },
	[SLOTTED] = { PREFIX "slotted", "a,b", .limit = 4, .per_slot = 2 },
	[RESIZED] = { PREFIX "resized", .limit = 4 },
	[RELABELLED] = { PREFIX "relabelled", "a,b,c,d", .limit = 4, .per_slot = 1, .wants = true },
	[GATED] = { PREFIX "gated", .limit = 2 },
	[UNOWNED] = { PREFIX "unowned", .limit = 3, .priorities = true },
	[FLEETING] = { PREFIX "fleeting", .limit = 2 },
	[HEAVY] = { PREFIX "heavy", .limit = KSEM_LIMIT_MAX, .shift = 18 },
	[ORDERED] = { PREFIX "ordered", .limit = 4, .per_user = 2, .priorities = true },
	[CHOSEN] = { PREFIX "chosen", "a,b,c", .limit = 6, .per_slot = 2, .per_user = 3,
		     .priorities = true, .wants = true },
	[TIMED] = { PREFIX "timed", .limit = 2 },
	[RATED] = { PREFIX "rated", .limit = 3, .priorities = true },
	[INHERITED] = { PREFIX "inherited", .limit = 2, .priorities = true },
	[CACHED] = { PREFIX "cached", .limit = 4 },
	[SIZED] = { PREFIX "sized", "a,b,c", .limit = 9, .per_slot = 1, .sizes = { 4, 3, 2 },
		    .priorities = true },
	[TOKENS] = { PREFIX "tokens", .limit = 3 },
};

static struct ksem_ioc_config labels_config(const char *slots, unsigned int per_slot)
{
	return (struct ksem_ioc_config){
		.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT, .per_slot = per_slot,
		.slots = (uintptr_t)slots, .slots_len = strlen(slots),
	};
}

void pools_create(void)
{
	memcpy(arena->pools, templates, sizeof(templates));
	for (enum pool_kind kind = 0; kind < POOLS; kind++) {
		struct pool *pool = &arena->pools[kind];
		struct ksem_ioc_config config = { .set = KSEM_CONFIG_LIMIT, .limit = pool->limit };
		unsigned int flags = kind == UNOWNED ? KSEM_OPEN_UNOWNED : 0;

		if (pool->slots)
			config = labels_config(pool->slots, pool->per_slot);
		if (kind != FLEETING)
			pool->fd = MUST(raw_create_with(pool->name, flags, &config));
		if (*pool->sizes)
			MUST(raw_set_sizes(pool->fd, pool->sizes, 3));
	}
}

static struct ksem_ioc_config_v2 random_settings(const struct pool *pool)
{
	static const char * const lists[] = { "a", "b,a", "c,d", "d,b,c", "a,b,c,d", "d" };
	struct ksem_ioc_config_v2 config = {};

	switch (kind_of(pool)) {
	case RESIZED:
		config.base.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MAX_WAITERS;
		config.base.limit = 1 + below(pool->limit);
		config.base.max_waiters = one_in(4) ? below(4) : KSEM_UNLIMITED;
		break;
	case RELABELLED:
		config.base = labels_config(ANY_OF(lists), pool->per_slot);
		config.base.set |= KSEM_CONFIG_ORDER;
		config.order = below(3);
		break;
	case ORDERED:
	case CHOSEN:
		config.base.set = KSEM_CONFIG_ORDER | KSEM_CONFIG_PER_USER;
		config.order = below(3);
		config.per_user = pool->per_user;
		break;
	case TIMED:
		/* No SIGKILL, which would come before the witness is told. timers.c has those. */
		config.base.set = KSEM_CONFIG_MAX_HOLD;
		if (one_in(8))
			break;
		config.base.set |= KSEM_CONFIG_GRACE;
		config.max_hold_ns = 1 + below(2 * MSEC);
		config.grace_ns = DAY;
		break;
	case RATED:
		config.base.set = KSEM_CONFIG_RATE;
		config.rate = pool->limit;
		config.rate_period_ns = pool->limit * TOKEN_NS * (1 + one_in(4));
		break;
	case SIZED:
	case TOKENS:
		config.base.set = KSEM_CONFIG_ORDER;
		config.order = below(3);
		break;
	case CACHED:
		config.base.set = KSEM_CONFIG_ORDER;
		config.order = one_in(4) ? KSEM_ORDER_FIFO : KSEM_ORDER_ANY;
		break;
	case INHERITED:
		config.base.set = KSEM_CONFIG_INHERIT;
		config.inherit = can_inherit() && !one_in(8);
		break;
	default:
		config.base.set = KSEM_CONFIG_MAX_WAITERS;
		config.base.max_waiters = KSEM_UNLIMITED;
	}
	return config;
}

void pool_change(struct pool *pool, int fd)
{
	struct ksem_ioc_config_v2 config = random_settings(pool);
	int result;

	if (kind_of(pool) == SIZED && one_in(2)) {
		config.base.set |= KSEM_CONFIG_SIZES | KSEM_CONFIG_ROTATE | KSEM_CONFIG_DATA;
		MUST(raw_set_v3(fd, .base = config, .sizes = (uintptr_t)pool->sizes, .nr_sizes = 3,
				.rotate = one_in(2), .data = (uintptr_t)"data", .data_len = below(5)));
		return;
	}
	if (kind_of(pool) != FLEETING) {
		MUST(raw_ioctl(fd, KSEM_IOC_SET_V2, &config));
		return;
	}
	result = raw_remove(fd, one_in(2) ? KSEM_REMOVE_FORCE : 0);
	CHECK(!result || result == -EBUSY || result == -EIDRM);
}

void pool_start_round(struct pool *pool)
{
	enum pool_kind kind = kind_of(pool);

	if (kind == FLEETING)
		return;
	if (kind == RESIZED)
		pool->limit = 1 + below(5);
	pool->start_ns = now_ns();
	pool->orphans = false;
	pool->grants = 0;
	pool->permits_granted = 0;
	pool->grants_at_start = raw_info(pool->fd).grants;
	pool_change(pool, pool->fd);
	if (one_in(kind == CACHED ? 16 : 4))
		pool->watcher = MUST(raw_watch(pool->fd, 0, 4 * KSEM_WATCH_SIZE_MIN));
}

void pool_read_events(const struct pool *pool, int watcher)
{
	struct records all = watch_drain(watcher);
	const struct ksem_rec_event *event;
	struct totals totals = {};

	for_each_record(event, all) {
		if (event->event != KSEM_EVENT_LOST && event->held > pool->limit)
			fail("%s: an event says that %u permits are held", pool->name, event->held);
		if (kind_of(pool) != UNOWNED)
			totals_follow(&totals, event);
	}
	arena->counts[EVENTS] += all.count;
	free(all.data);
}

static void expect_gone(const char *name)
{
	int fd;

	CHECK(WAIT_FOR((fd = raw_open_with(name, 0, NULL)) == -ENOENT || close(fd)));
	EXPECT(-ENOENT, fd);
}

void pool_audit(struct pool *pool)
{
	enum pool_kind kind = kind_of(pool);

	if (kind == FLEETING) {
		expect_gone(pool->name);
		return;
	}
	if (pool->watcher) {
		pool_read_events(pool, pool->watcher);
		close(pool->watcher);
		pool->watcher = 0;
	}
	/* The dead take unowned permits with them. */
	if (kind == UNOWNED && arena->noisy && raw_held(pool->fd))
		EXPECT(0, raw_up(pool->fd, raw_held(pool->fd)));
	/* A poll that gave up leaves a request behind, whose offer must lapse by itself. */
	if (kind == TOKENS || pool->orphans)
		CHECK(WAIT_FOR(!raw_waiters(pool->fd) && !raw_held(pool->fd)));
	/* The module hears of cached grants only afterwards, but of every one. */
	if (kind == CACHED && !arena->noisy)
		EXPECT(pool->grants, raw_info(pool->fd).grants - pool->grants_at_start);
	if (pool->per_user || kind == RATED || kind == TIMED)
		drop_options(pool->fd);
	expect_all_free(pool->fd);
}

/* Is one of the slots, whose labels are single letters, full by the holds in @all? */
static bool has_full_slot(const struct pool *pool, struct records all)
{
	const struct ksem_rec_who *who;
	unsigned int used[LABELS] = {};

	for_each_record(who, all) {
		char *permits = (char *)who + ((const struct ksem_rec_who_v2 *)who)->slot_permits;

		for (const char *label = record_text(who, slots); *label; label += 1 + !!label[1]) {
			used[*label - 'a'] += strtoul(permits + (*permits == ','), &permits, 10);
			if (used[*label - 'a'] == pool->per_slot)
				return true;
		}
	}
	return false;
}

/* Whether the settings alone rule out that @first, the first waiter, has to wait */
static bool should_have_it(const struct pool *pool, const struct ksem_rec_who *first,
			   struct records all, unsigned int held, const unsigned int *by_user)
{
	unsigned int user = first->uid - ALICE;

	switch (kind_of(pool)) {
	case UNOWNED:
	case RATED:
		return false;
	case RESIZED:
		return !held && !arena->noisy;
	case RELABELLED:
	case CHOSEN:
	case SIZED:
		return !held;
	case SLOTTED:
		if (first->permits > 1 && has_full_slot(pool, all))
			return false;
		break;
	case ORDERED:
		if (user < USERS && by_user[user] + first->permits > pool->per_user)
			return false;
		break;
	default:
		break;
	}
	return held + first->permits <= pool->limit;
}

uint64_t find_own(int fd, unsigned int flag)
{
	struct records all = raw_query(fd, KSEM_IOC_WHO);
	const struct ksem_rec_who *who;
	uint64_t id = 0;

	for_each_record(who, all)
		if (!id && who->flags & flag && who->pid == getpid())
			id = who->id;
	free(all.data);
	return id;
}

/* WHO is from one instant: the holders fit, and the first waiter does not. */
void pool_look(const struct pool *pool, int fd)
{
	unsigned int drains = pool->drains;
	struct records all = raw_query(fd, KSEM_IOC_WHO);
	const struct ksem_rec_who *who, *first = NULL;
	unsigned int held = 0, by_user[USERS] = {};

	MUST(all.count);
	for_each_record(who, all) {
		unsigned int user = who->uid - ALICE;

		if (who->flags & KSEM_WHO_WAITING) {
			first = first ?: who;
			continue;
		}
		CHECK(!first);
		held += who->permits;
		if (user < USERS && pool->per_user && !(who->flags & KSEM_WHO_DRIVER)) {
			by_user[user] += who->permits;
			CHECK(by_user[user] <= pool->per_user);
		}
	}
	if (held > pool->limit)
		fail("%s: WHO lists %u permits as held", pool->name, held);
	if (first && !(drains % 2) && drains == pool->drains &&
	    should_have_it(pool, first, all, held, by_user))
		fail("%s: a request for %u waits while only %u of %u are held", pool->name,
		     first->permits, held, pool->limit);
	free(all.data);
}

void pool_claim(struct pool *pool, unsigned int seat, unsigned int permits)
{
	unsigned int claimed = tally_claim(&pool->total, seat, permits >> pool->shift);
	unsigned long granted = pool->permits_granted += permits;

	pool->grants++;
	/* The name of FLEETING stands for several semaphores at once. */
	if (claimed << pool->shift > pool->limit && kind_of(pool) != FLEETING)
		fail("%s: %u permits in use at a limit of %u", pool->name, claimed << pool->shift,
		     pool->limit);
	if (kind_of(pool) == RATED && granted > pool->limit + (now_ns() - pool->start_ns) / TOKEN_NS)
		fail("%s: %lu permits are more than the rate allows", pool->name, granted);
}

void pool_change_tallies(struct pool *pool, void (*change)(struct tally *, unsigned int),
			 unsigned int seat)
{
	change(&pool->total, seat);
	for (int i = 0; i < LABELS; i++)
		change(&pool->labels[i], seat);
	change(&pool->users[user_of(seat)], seat);
}

void void_seat(unsigned int seat)
{
	for (int i = 0; i < POOLS; i++)
		pool_change_tallies(&arena->pools[i], tally_void, seat);
}
