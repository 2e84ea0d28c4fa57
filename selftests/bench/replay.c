// SPDX-License-Identifier: GPL-2.0-only
/*
 * A seeded mix of jobs on cards of 80, 80, 24 and 24 GB, in simulated minutes. The module decides
 * for ksem: a job is a polled request, which starts when it is granted and ends when it is closed.
 */
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "measure.h"
#include "scratch.h"

#define JOBS		1000
#define CARDS		4
#define LARGE		80
#define SMALL		24
#define CAPACITY	(2 * LARGE + 2 * SMALL)
#define LONGEST		60	/* minutes */
#define SEED		24

static const unsigned int sizes[CARDS] = { LARGE, LARGE, SMALL, SMALL };

static struct job {
	unsigned int need, cards;
	double arrival, length, start;
	enum { COMING, WAITING, RUNNING, DONE } state;
	int request;
	unsigned int on;	/* under first fit, a bit for each of its cards */
} jobs[JOBS];

#define for_each_job(job) for (struct job *job = jobs; job < jobs + JOBS; job++)

static struct ksem *pool;
static unsigned int used[CARDS];
static int granted;

static double work_of(const struct job *job)
{
	return job->need * job->cards * job->length;
}

/* They arrive at random, at a pace that asks for @load of all the memory; or with 0 all at once. */
static void make_jobs(double load)
{
	static const struct { unsigned int percent, least, most, cards; } kinds[] = {
		{ 55, 4, 12, 1 }, { 80, 16, 22, 1 }, { 92, 30, 48, 1 }, { 97, 60, 80, 1 },
		{ 100, 40, 40, 2 },
	};
	double work = 0, now = 0;

	srand48(SEED);
	for_each_job(job) {
		unsigned int draw = lrand48() % 100;
		typeof(&kinds[0]) kind = kinds;

		while (draw >= kind->percent)
			kind++;
		job->need = kind->least + lrand48() % (kind->most - kind->least + 1);
		job->cards = kind->cards;
		job->length = 1 + (LONGEST - 1) * drand48() * drand48();
		work += work_of(job);
	}
	for_each_job(job) {
		job->arrival = now;
		now += load ? 2 * drand48() * work / (CAPACITY * load) / JOBS : 0;
	}
}

struct scheduler {
	const char *name;
	void (*submit)(struct job *job);
	void (*start_what_fits)(double now);
	void (*end)(struct job *job);
};

static void start(struct job *job, double now)
{
	job->state = RUNNING;
	job->start = now;
}

static void request(struct job *job, const struct ksem_options *options)
{
	struct epoll_event event = { EPOLLIN | EPOLLONESHOT, { job } };

	job->request = MUST(ksem_request(pool, job->cards, options));
	MUST(epoll_ctl(granted, EPOLL_CTL_ADD, job->request, &event));
}

static void request_part(struct job *job)
{
	request(job, &(struct ksem_options){ .flags = KSEM_NEED, .need = job->need });
}

static void request_whole(struct job *job)
{
	request(job, &(struct ksem_options){
		.flags = KSEM_WANTS, .wants = job->need > SMALL ? "0,1" : NULL,
	});
}

static void start_granted(double now)
{
	struct epoll_event event;

	while (MUST(epoll_wait(granted, &event, 1, 0)))
		start(event.data.ptr, now);
}

static void close_request(struct job *job)
{
	ksem_request_close(job->request);
}

static void only_note(UNUSED struct job *job)
{
}

static void book(const struct job *job, int sign)
{
	for (int card = 0; card < CARDS; card++)
		used[card] += job->on >> card & 1 ? sign * job->need : 0;
}

/* Every waiter in turn takes the first cards that have room, and nothing is reserved. */
static void start_first_fit(double now)
{
	for_each_job(job) {
		unsigned int found = 0;

		if (job->state != WAITING)
			continue;
		job->on = 0;
		for (int card = 0; card < CARDS && found < job->cards; card++) {
			if (used[card] + job->need <= sizes[card]) {
				job->on |= 1 << card;
				found++;
			}
		}
		if (found == job->cards) {
			book(job, 1);
			start(job, now);
		}
	}
}

static void unbook(struct job *job)
{
	book(job, -1);
}

static double time_of(const struct job *job)
{
	return job->state == RUNNING ? job->start + job->length : job->arrival;
}

/* The job that arrives or ends next, or NULL. */
static struct job *next_event(void)
{
	struct job *next = NULL;

	for_each_job(job)
		if ((job->state == COMING || job->state == RUNNING) &&
		    (!next || time_of(job) < time_of(next)))
			next = job;
	return next;
}

static void report_hours(const char *name, const char *subject, double makespan, double wait)
{
	char label[32];

	snprintf(label, sizeof(label), "%s-makespan", name);
	report(label, subject, "count", makespan / 60);
	snprintf(label, sizeof(label), "%s-wait", name);
	report(label, subject, "count", wait / 60);
}

static void replay(const char *name, const struct scheduler *scheduler)
{
	double now = 0, wait = 0;
	struct job *next;

	for_each_job(job)
		job->state = COMING;
	while ((next = next_event())) {
		now = time_of(next);
		next->state = next->state == COMING ? WAITING : DONE;
		(next->state == WAITING ? scheduler->submit : scheduler->end)(next);
		scheduler->start_what_fits(now);
	}
	for_each_job(job) {
		if (job->state != DONE)
			errx(1, "%s never starts a job", scheduler->name);
		wait = MAX(wait, job->start - job->arrival);
	}
	report_hours(name, scheduler->name, now, wait);
}

/*
 * What arrives from some time on takes at least its work over the memory that can serve it. And
 * whoever ends last has started no more than LONGEST before, and arrived no later than the last.
 */
static void report_bound(const char *name)
{
	double all = 0, large = 0, makespan = 0;

	for (const struct job *job = jobs + JOBS - 1; job >= jobs; job--) {
		all += work_of(job) / CAPACITY;
		large += job->need > SMALL ? work_of(job) / (2 * LARGE) : 0;
		makespan = MAX(makespan, job->arrival + MAX(job->length, MAX(all, large)));
	}
	report_hours(name, "lower bound", makespan, MAX(0, makespan - LONGEST - jobs[JOBS - 1].arrival));
}

static void compare(const char *name, double load)
{
	static const struct scheduler schedulers[] = {
		{ "ksem --need", request_part, start_granted, close_request },
		{ "whole cards", request_whole, start_granted, close_request },
		{ "first fit", only_note, start_first_fit, unbook },
	};

	make_jobs(load);
	for (size_t i = 0; i < ARRAY_SIZE(schedulers); i++)
		replay(name, &schedulers[i]);
	report_bound(name);
}

MEASURE(replay)
{
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * JOBS, 2 * JOBS }));
	granted = MUST(epoll_create1(0));
	pool = scratch_configured(&(struct ksem_config){
		.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_SIZES, .slots = "0,1,2,3", .sizes = "80,80,24,24",
	});
	compare("batch", 0);
	compare("stream", 0.7);
}
