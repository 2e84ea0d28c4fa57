// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures ksem beside its peers on the running kernel, and prints one JSON
 * object a line for selftests/bench/report. It only reads CLOCK_MONOTONIC:
 * under QEMU's -icount shift=0, that counts instructions.
 */
#include <signal.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "bench.h"

unsigned int scale = 1;

static const struct measure {
	const char *name;
	void (*run)(void);
} measures[] = {
	{ "memory", measure_memory },
	{ "uncontended", measure_uncontended },
	{ "weights", measure_weights },
	{ "gate", measure_gate },
	{ "run", measure_run },
	{ "handoff", measure_handoff },
	{ "fairness", measure_fairness },
	{ "kill", measure_kill },
	{ "waiters", measure_waiters },
	{ "open", measure_open },
	{ "list", measure_list },
};

void report(const char *measure, const char *subject, const char *unit, const double *samples,
	    size_t count)
{
	printf("{\"measure\": \"%s\", \"subject\": \"%s\", \"unit\": \"%s\", \"samples\": [",
	       measure, subject, unit);
	for (size_t i = 0; i < count; i++)
		printf("%s%.3f", i ? ", " : "", samples[i]);
	printf("]}\n");
	MUST(fflush(stdout));
}

void time_calls(const char *measure, const char *subject, unsigned int calls,
		void (*operation)(void *), void *arg)
{
	double samples[1 + SAMPLES];

	calls *= scale;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		uint64_t start = now_ns();

		for (unsigned int call = 0; call < calls; call++)
			operation(arg);
		samples[i] = (double)(now_ns() - start) / calls;
	}
	report(measure, subject, "ns", samples + 1, SAMPLES);
}

static void __attribute__((noreturn)) usage(FILE *to, int status)
{
	fputs("Usage: bench [-s SCALE] [MEASURE..]\n\n"
	      "Run as root with ksem loaded, and `ksem` and `flock` on PATH.\n"
	      "  -s SCALE  make each sample 1 to 1000 times as long; try 20 on real hardware\n\n"
	      "Measures:", to);
	for (size_t i = 0; i < ARRAY_SIZE(measures); i++)
		fprintf(to, " %s", measures[i].name);
	fputc('\n', to);
	exit(status);
}

static unsigned int parse_scale(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 1 || value > 1000)
		errx(2, "the scale is 1 to 1000, not '%s'", text);
	return value;
}

/* Returns a bit for each measure to run. */
static unsigned int parse_measures(char **names)
{
	unsigned int chosen = 0;

	for (; *names; names++) {
		size_t i = 0;

		while (i < ARRAY_SIZE(measures) && strcmp(*names, measures[i].name))
			i++;
		if (i == ARRAY_SIZE(measures)) {
			warnx("no measure is called '%s'", *names);
			usage(stderr, 2);
		}
		chosen |= 1U << i;
	}
	return chosen ?: ~0U;
}

static void report_machine(void)
{
	struct utsname machine;

	MUST(uname(&machine));
	printf("{\"kernel\": \"%s\", \"cpus\": %ld, \"version\": \"%s\"}\n", machine.release,
	       sysconf(_SC_NPROCESSORS_ONLN), ksem_version());
	MUST(fflush(stdout));
}

/* In a process of its own, so that this one can sweep up however it ends. */
static bool run_measure(const struct measure *measure)
{
	int status;

	if (!fork_worker(NULL)) {
		signal(SIGINT, SIG_DFL);
		measure->run();
		exit(0);
	}
	MUST(wait(&status));
	scratch_sweep();
	if (status)
		warnx("%s did not finish", measure->name);
	return !status;
}

int main(int argc, char **argv)
{
	unsigned int chosen;
	bool ok = true;
	int option;

	while ((option = getopt(argc, argv, "hs:")) != -1) {
		if (option == 's')
			scale = parse_scale(optarg);
		else
			usage(option == 'h' ? stdout : stderr, option == 'h' ? 0 : 2);
	}
	chosen = parse_measures(argv + optind);
	if (access("/dev/ksem", F_OK))
		errx(1, "no /dev/ksem: load the module, or use 'make bench'");
	if (geteuid())
		errx(1, "gates, slab counters and 10,000 semaphores need root");

	report_machine();
	signal(SIGINT, SIG_IGN);
	scratch_init();
	for (size_t i = 0; ok && i < ARRAY_SIZE(measures); i++) {
		if (chosen & 1U << i)
			ok = run_measure(&measures[i]);
	}
	scratch_exit();
	return !ok;
}
