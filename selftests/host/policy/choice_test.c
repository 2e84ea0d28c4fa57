// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's policy and the reference go through the same random histories and
 * must agree on every grant, label, refusal and listing. The promises that the
 * rules are there to keep are checked too, since both could share a fault.
 */
#include <linux/ksem.h>

#include "kselftest_harness.h"

#include "reference.h"
#include "seed.h"
#include "subject.h"

static struct __test_metadata *_metadata;
static struct model model;

/* The options that this history uses, so that some are simple and some have everything */
static struct {
	bool labels, wants, priorities, cap, sizes, drains, rotation;
	int heaviest, users;
	uint64_t unit;	/* of sizes and needs */
} uses;

/* What the histories have come across */
static struct {
	long grants, passes, held_up, refusals, while_draining, parts, repairs, beside_larger;
} met;

static int number_of(const struct request *request)
{
	return request - model.requests;
}

/* A random request in @state, or NULL */
static struct request *pick(unsigned int state)
{
	struct request *picked = NULL;
	int count = 0;

	for_each_request(request, &model, state)
		if (one_in(++count))
			picked = request;
	return picked;
}

static uint64_t promised(int label)
{
	uint64_t sum = 0;

	for_each_request(hold, &model, HOLDING)
		sum += hold->on[label] * (hold->need ?: model.size[label]);
	return sum;
}

static void check_bounds(const struct request *granted)
{
	int labelled = 0, counted = 0, different = 0;
	unsigned int open = reference_listed(&model) & (granted->wants ?: ~0U) &
			    (granted->repair ? ~0U : ~model.drained);

	for_each_request(hold, &model, HOLDING)
		counted += hold->permits;
	CHECK(model.sized || counted - subject_draining() <= model.limit);
	CHECK(granted->user == DRIVERS ||
	      reference_weight(&model, granted->user) <= (int64_t)model.per_user * WHOLE);
	CHECK(!model.all_drained || granted->repair);
	for (int label = 0; label < LABELS; label++) {
		if (!granted->on[label])
			continue;
		labelled += granted->on[label];
		different++;
		CHECK(open & 1U << label);
		CHECK(model.sized ? promised(label) <= model.size[label] :
				    reference_used(&model, label) <= model.per_slot);
		CHECK(!granted->distinct || granted->on[label] == 1);
	}
	CHECK_EQ(model.nr_labels ? granted->permits : 0, labelled);
	CHECK(different == labelled || different == __builtin_popcount(open));
	CHECK(granted->with == NONE || granted->on[granted->with]);
}

/* Could a grant to @request put off @other, and may @other object? */
static bool stands_in_the_way(const struct request *other, const struct request *request)
{
	if (other == request || !reference_takes_part(&model, other))
		return false;
	if (model.order != KSEM_ORDER_ANY) {
		if (!reference_before(&model, other, request))
			return false;
	} else if (!other->passed_ns || model.now_ns < other->passed_ns + PASS_NS) {
		return false;
	}
	/* Labels of its own serve @request, unless the permits are too few for both. */
	return !other->wants || !request->wants || other->wants & request->wants ||
	       other->permits > reference_free(&model) || other->with != NONE;
}

/* Those that wait for large slots, or for others, hold up nobody whom the rest can serve. */
static void check_only_their_slots_are_reserved(const struct request *request)
{
	unsigned int theirs = 0;

	for_each_request(other, &model, WAITING)
		if (stands_in_the_way(other, request))
			theirs |= other->permits > reference_free(&model) ? ~0U :
				  reference_usable(&model, other);
	CHECK(!reference_fits(&model, request, theirs));
}

static void check_no_idle_permit(void)
{
	for_each_request(request, &model, WAITING) {
		bool excused = false;

		CHECK(!model.limit || pick(HOLDING) || !reference_servable(&model, request));
		if (!reference_fits(&model, request, 0) || !reference_takes_part(&model, request))
			continue;
		for_each_request(other, &model, WAITING)
			excused = excused || stands_in_the_way(other, request);
		CHECK(excused);
		if (model.nr_labels)
			check_only_their_slots_are_reserved(request);
		met.held_up++;
	}
}

static void check_forecast(void)
{
	int expected[REQUESTS], seen[REQUESTS], count = reference_forecast(&model, expected);

	CHECK_EQ(count, subject_forecast(seen));
	for (int i = 0; i < count; i++)
		CHECK_EQ(expected[i], seen[i]);
}

static bool grant_next(void)
{
	const struct request *granted;
	int on[LABELS], seen;

	CHECK_EQ(reference_free(&model), subject_free(model.limit));
	seen = subject_grant_next(model.limit, model.now_ns, on);
	CHECK_EQ(reference_grant_next(&model), seen);
	if (seen == NONE)
		return false;
	granted = &model.requests[seen];
	for (int label = 0; label < LABELS; label++)
		CHECK_EQ(granted->on[label], on[label]);
	check_bounds(granted);

	met.grants++;
	met.while_draining += !!subject_draining();
	met.parts += !!granted->need;
	met.repairs += granted->repair;
	for_each_request(other, &model, WAITING) {
		met.passes += other->arrival < granted->arrival;
		met.beside_larger += other->arrival < granted->arrival && other->need > granted->need;
	}
	return true;
}

static void settle(void)
{
	while (grant_next())
		;
	check_no_idle_permit();
	if (!pick(HOLDING) && !pick(WAITING)) {
		memset(model.last_grant, 0, sizeof(model.last_grant));
		subject_forget();
	}
}

static void cancel(struct request *request)
{
	subject_remove(number_of(request));
	request->state = UNUSED;
}

static void refuse_if_impossible(struct request *request)
{
	int error = reference_refusal(&model, request);

	CHECK_EQ(error, subject_refusal(number_of(request), model.limit));
	if (error) {
		cancel(request);
		met.refusals++;
	}
}

static int random_priority(void)
{
	static const int priorities[] = { -KSEM_PRIORITY_MAX, -1, 0, 0, 0, 1, KSEM_PRIORITY_MAX };

	return uses.priorities ? priorities[below(ARRAY_SIZE(priorities))] : 0;
}

static void choose_labels(struct request *request)
{
	const struct request *like = pick(WAITING);
	unsigned int listed = reference_listed(&model);
	int label = model.list[below(model.nr_labels)];

	if (like && one_in(2) && !(like->wants & ~listed)) {
		request->wants = like->wants;
		request->with = like->with;
		request->distinct = like->distinct;
		request->need = model.sized ? like->need : 0;
		return;
	}
	request->wants = one_in(3) ? 0 : 1U << label | (one_in(3) ? 0 : below(~0U) & listed);
	request->with = one_in(4) ? label : NONE;
	request->distinct = one_in(4);
}

/* Returns the new request, which may have been refused; or NULL if there are too many. */
static struct request *arrive(int user, int priority, int rt_priority)
{
	struct request *request = pick(UNUSED);

	if (!request)
		return NULL;
	*request = (struct request){
		.state = WAITING, .user = user, .permits = one_in(2) ? 1 : 1 + below(uses.heaviest),
		.priority = priority, .rt_priority = rt_priority, .with = NONE,
		.arrival = ++model.arrivals,
	};
	if (uses.wants && model.nr_labels)
		choose_labels(request);
	if (model.sized && !request->need && !one_in(4))
		request->need = uses.unit * (1 + below(one_in(2) ? 4 : 25)) - one_in(8);
	request->distinct |= !!request->need;
	request->repair = __builtin_popcount(request->wants) == 1 && one_in(2) &&
			  (model.all_drained || (model.drained & request->wants));
	subject_add(number_of(request), request);
	refuse_if_impossible(request);
	return request;
}

/* Only those count that came under rotation, and since their slot joined the list. */
static void forget_releases(void)
{
	for (int label = 0; label < LABELS; label++)
		if (!model.rotate || !(reference_listed(&model) & 1U << label))
			model.last_release[label] = 0;
}

static void release_some(struct request *hold, int most)
{
	int label = NONE, permits = hold->permits;

	for (int i = 0, count = 0; i < LABELS; i++)
		if (hold->on[i] && one_in(++count))
			label = i;
	if (label != NONE)
		permits = hold->on[label];
	if (permits > most)
		permits = most;
	subject_release(number_of(hold), label, permits);
	if (label != NONE) {
		hold->on[label] -= permits;
		model.last_release[label] = ++model.releases;
		forget_releases();
	}
	hold->permits -= permits;
	if (!hold->permits)
		hold->state = UNUSED;
}

static void release(struct request *hold)
{
	while (hold->state == HOLDING)
		release_some(hold, hold->permits);
}

static void choose_size(bool may_pause)
{
	static const int sizes[] = { 6, 8, 8, 12, 24, 24 };
	bool pause = may_pause && one_in(12);

	model.nr_labels = uses.labels && !one_in(12) ? 1 + below(LABELS) : 0;
	for (int i = 0; i < LABELS; i++) {
		int at = below(i + 1);

		model.list[i] = model.list[at];
		model.list[at] = i;
		model.size[i] = uses.unit * sizes[below(ARRAY_SIZE(sizes))];
	}
	model.sized = model.nr_labels && uses.sizes && !one_in(12);
	model.rotate = model.nr_labels && uses.rotation && !one_in(8);
	model.drained &= reference_listed(&model);
	forget_releases();
	model.per_slot = pause || !model.nr_labels ? 0 : 1 + below(model.sized ? 1 : uses.heaviest);
	model.limit = pause || model.nr_labels ? model.nr_labels * model.per_slot :
						 1 + (int)below(2 * uses.heaviest);
}

static void apply_settings(void)
{
	if (model.order != KSEM_ORDER_FAIR)
		memset(model.last_grant, 0, sizeof(model.last_grant));
	subject_configure(&model);
	for_each_request(request, &model, WAITING)
		refuse_if_impossible(request);
}

static void choose_options(void)
{
	model.per_user = uses.cap && !one_in(5) ? 1 + below(2 * uses.heaviest) : KSEM_UNLIMITED;
	model.inherit = uses.priorities && one_in(2);
}

static void change_settings(unsigned int usual_order)
{
	if (one_in(2))
		choose_size(true);
	else if (one_in(2))
		choose_options();
	else
		model.order = one_in(3) ? below(KSEM_ORDER_ANY + 1) : usual_order;
	apply_settings();
}

static void drain_or_resume(void)
{
	if (model.all_drained || one_in(8))
		model.all_drained = !model.all_drained;
	else if (model.nr_labels)
		model.drained = one_in(3) ? 0 : model.drained ^ 1U << model.list[below(model.nr_labels)];
	apply_settings();
}

static void start(unsigned int order)
{
	static const int heaviest[] = { 1, 2, 2, 3, 4, 12 };

	for_each_request(request, &model, WAITING)
		cancel(request);
	model = (struct model){ .order = order, .now_ns = 1 };
	uses.labels = !one_in(4);
	uses.wants = !one_in(4);
	uses.priorities = one_in(2);
	uses.cap = one_in(2);
	uses.heaviest = heaviest[below(ARRAY_SIZE(heaviest))];
	uses.users = 1 + below(USERS);
	uses.sizes = one_in(2);
	uses.drains = one_in(2);
	uses.rotation = one_in(2);
	uses.unit = one_in(2) ? 2 : KSEM_SIZE_MAX / 24;
	subject_start();
	choose_size(false);
	choose_options();
	apply_settings();
}

/* The waiter leaves, others may be granted meanwhile, and it returns to its place. */
static void restart(struct request *request)
{
	cancel(request);
	while (grant_next())
		;
	if (request->wants & ~reference_listed(&model))
		return;
	request->state = WAITING;
	subject_add(number_of(request), request);
}

static void step(unsigned int usual_order, int arrivals_in_100)
{
	struct request *waiter = pick(WAITING), *hold = pick(HOLDING);
	int action = below(100);

	model.now_ns += one_in(8) ? PASS_NS / 4 * below(5) : below(2);
	if (action < arrivals_in_100) {
		waiter = arrive(below(uses.users), random_priority(), one_in(4) ? 1 + below(2) : 0);
		if (waiter && one_in(8)) {
			/* A try */
			settle();
			if (waiter->state == WAITING)
				cancel(waiter);
		}
	} else if (action < 84 && hold) {
		if (one_in(4))
			release_some(hold, 1);
		else
			release(hold);
	} else if (action < 89 && waiter) {
		cancel(waiter);
	} else if (action < 93 && waiter) {
		restart(waiter);
	} else if (action < 97 && waiter) {
		waiter->priority = random_priority();
		subject_set_priority(number_of(waiter), waiter->priority);
	} else if (action >= 97) {
		change_settings(usual_order);
	}
	settle();
	if (uses.drains && one_in(12)) {
		drain_or_resume();
		settle();
	}
	if (one_in(4))
		check_forecast();
}

FIXTURE(policy) {
};

FIXTURE_VARIANT(policy) {
	unsigned int order;
	int patience;	/* in rounds; see later_requests_starve_nobody */
};

/* A round each for its user's cap, its "with" label and its other labels to come free */
FIXTURE_VARIANT_ADD(policy, fifo) { KSEM_ORDER_FIFO, 3 };
/* Each other user may be served first once. */
FIXTURE_VARIANT_ADD(policy, fair) { KSEM_ORDER_FAIR, 3 * USERS };
/* A round in which it is first passed, and one for the time to run out */
FIXTURE_VARIANT_ADD(policy, any) { KSEM_ORDER_ANY, 3 + 2 };

static void report_to(struct __test_metadata *test)
{
	_metadata = test;
}

FIXTURE_SETUP(policy)
{
	report_to(_metadata);
}

FIXTURE_TEARDOWN(policy)
{
}

TEST_F_TIMEOUT(policy, random_histories_match_the_reference, 600)
{
	for_each_history(400) {
		int arrivals_in_100 = 35 + below(25);

		start(variant->order);
		for (int i = 0; i < 250; i++)
			step(variant->order, arrivals_in_100);
	}
	TH_LOG("%ld grants, %ld while draining; %ld passes, %ld held up, %ld refusals", met.grants,
	       met.while_draining, met.passes, met.held_up, met.refusals);
	TH_LOG("%ld parts, %ld beside a larger need; %ld repairs", met.parts, met.beside_larger,
	       met.repairs);
	ASSERT_TRUE(met.parts && met.beside_larger && met.repairs);
	ASSERT_TRUE(met.while_draining && met.passes && met.held_up && met.refusals);
}

/* The waiters of @user, or of all if that is NONE, that arrived by @arrival and can be served */
static int count_old(uint64_t arrival, int user)
{
	int count = 0;

	for_each_request(request, &model, WAITING)
		count += request->arrival <= arrival && (user == NONE || request->user == user) &&
			 reference_servable(&model, request);
	return count;
}

/* Keep the queue full of newcomers, none of which outranks an old request by its priority. */
static void press(uint64_t last_old)
{
	for (int i = 0; i < 3; i++) {
		int user = below(USERS);
		struct request *newcomer = pick(WAITING);

		if (!pick(UNUSED) && newcomer && newcomer->arrival > last_old)
			cancel(newcomer);
		/* Under "fair", a user's own later grants rightly put its earlier requests back. */
		if (model.order != KSEM_ORDER_FAIR || !count_old(last_old, user))
			arrive(user, -KSEM_PRIORITY_MAX, 0);
		settle();
	}
}

/* Every present hold ends, one at a time, and then the time of passing goes by. */
static void run_round(uint64_t last_old)
{
	struct model before = model;

	press(last_old);
	for_each_request(hold, &before, HOLDING) {
		release(&model.requests[hold - before.requests]);
		settle();
		press(last_old);
	}
	model.now_ns += PASS_NS;
}

/* However many come later, one of the old requests is granted every few rounds. */
TEST_F_TIMEOUT(policy, later_requests_starve_nobody, 600)
{
	int longest = 0;

	for_each_history(200) {
		uint64_t last_old;
		int old, rounds;

		start(variant->order);
		for (int i = 0; i < 40; i++)
			step(variant->order, 55);
		model.order = variant->order;
		if (!model.limit)
			choose_size(false);
		apply_settings();
		if (one_in(2)) {
			for_each_request(request, &model, WAITING) {
				request->priority = -KSEM_PRIORITY_MAX;
				subject_set_priority(number_of(request), request->priority);
			}
		}
		last_old = model.arrivals;
		while ((old = count_old(last_old, NONE))) {
			for (rounds = 0; count_old(last_old, NONE) == old; rounds++) {
				CHECK(rounds < variant->patience);
				run_round(last_old);
			}
			longest = rounds > longest ? rounds : longest;
		}
	}
	TH_LOG("at most %d rounds without progress", longest);
	ASSERT_LT(0, longest);
}

TEST_HARNESS_MAIN
