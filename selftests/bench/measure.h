/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "wait_for.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))

/* A measure that cannot run ends; it never leaves a made-up figure. */
#define MUST(call) ({					\
	long result_ = (call);				\
							\
	if (result_ < 0)				\
		err(1, "%s: %s", __func__, #call);	\
	result_;					\
})

struct measure {
	const char *name;
	void (*run)(void);
	bool without_module;
	struct measure *next;
};

/* Defines a measure, whose body follows. Further arguments set fields of struct measure. */
#define MEASURE(id, ...)								\
	static void measure_##id(void);							\
	static __attribute__((constructor)) void add_##id(void)				\
	{										\
		static struct measure it = { .name = #id, .run = measure_##id, __VA_ARGS__ }; \
											\
		add_measure(&it);							\
	}										\
	static void measure_##id(void)

extern struct measure *measures;
void add_measure(struct measure *measure);

/* Odd, so that the median is one of the samples. */
#define ROUNDS 9
#define MANY_ROUNDS 31

/*
 * The cases that a measure compares each give one sample a round, so that whatever slows the
 * machine for a while slows them alike. Round 0 is a warm-up, and is not reported.
 */
#define for_each_round(count) \
	for (this_round = 0; this_round <= (count); this_round++)

extern unsigned int this_round;
extern const char *only_case;	/* if not NULL, a pattern for the cells to run */
extern unsigned int scale;	/* multiplies the operations in a sample */

/* One sample. The unit "ns" is work, which -icount makes instructions; "time" includes waits. */
void report(const char *name, const char *subject, const char *unit, double value);
/* The time of one call of @operation, as the mean of @calls. */
double time_calls(unsigned int calls, void (*operation)(void *), void *arg);

#endif
