// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures ksem beside its peers on the running kernel, and prints each sample as
 * a line of JSON for selftests/bench/report. It only reads the kernel's clocks:
 * under QEMU's -icount shift=0, those count instructions.
 */
#include <signal.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "measure.h"
#include "peers.h"
#include "process.h"
#include "scratch.h"

/* A measure that hangs must not keep the others from running. */
#define MEASURE_SECONDS 120

static void __attribute__((noreturn)) usage(FILE *to, int status)
{
	fputs("Usage: bench [-s SCALE] [-p PEER] [-c CELL] [MEASURE..]\n"
	      "       bench -l\n\n"
	      "Run as root with ksem loaded, and `ksem`, `flock` and `make` on PATH. The measure\n"
	      "`native` needs none of that.\n"
	      "  -s SCALE  make each sample 1 to 1000 times as long; try 20 on real hardware\n"
	      "  -p PEER   run uncontended, handoff, fairness and contention for this subject alone\n"
	      "  -c CELL   run contention only where LIMIT-WORKERS-NS matches this pattern\n"
	      "  -l        list the measures\n", to);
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

static const struct measure *find_measure(const char *name)
{
	for (const struct measure *measure = measures; measure; measure = measure->next) {
		if (!strcmp(name, measure->name))
			return measure;
	}
	errx(2, "no measure is called '%s'; -l lists them", name);
}

static void report_machine(void)
{
	struct utsname machine;

	MUST(uname(&machine));
	printf("{\"kernel\": \"%s\", \"version\": \"%s\"}\n", machine.release, ksem_version());
	MUST(fflush(stdout));
}

/* In a process of its own, so that this one can sweep up however it ends. */
static int run_in_child(const struct measure *measure)
{
	int status;

	if (!fork_worker()) {
		signal(SIGINT, SIG_DFL);
		alarm(MEASURE_SECONDS * scale);
		measure->run();
		exit(0);
	}
	MUST(wait(&status));
	return status;
}

static int run_with_module(const struct measure *measure)
{
	int status;

	if (access("/dev/ksem", F_OK))
		errx(1, "no /dev/ksem: load the module, or use 'make bench'");
	if (geteuid())
		errx(1, "gates, slab counters and 10,000 semaphores need root");
	scratch_init();
	status = run_in_child(measure);
	scratch_exit();
	return status;
}

static bool run_measure(const struct measure *measure)
{
	int status = measure->without_module ? run_in_child(measure) : run_with_module(measure);

	printf("{\"%s\": \"%s\"}\n", status ? "failed" : "finished", measure->name);
	MUST(fflush(stdout));
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
		errx(1, "interrupted");
	if (status)
		warnx("%s did not finish: %s", measure->name,
		      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
	return !status;
}

int main(int argc, char **argv)
{
	const struct measure *measure;
	bool ok = true;
	int option;

	while ((option = getopt(argc, argv, "c:hlp:s:")) != -1) {
		switch (option) {
		case 'c':
			only_case = optarg;
			break;
		case 'l':
			for (measure = measures; measure; measure = measure->next)
				puts(measure->name);
			return 0;
		case 'p':
			only_peer = optarg;
			break;
		case 's':
			scale = parse_scale(optarg);
			break;
		default:
			usage(option == 'h' ? stdout : stderr, option == 'h' ? 0 : 2);
		}
	}
	for (int i = optind; i < argc; i++)
		find_measure(argv[i]);

	report_machine();
	signal(SIGINT, SIG_IGN);
	for (int i = optind; i < argc; i++)
		ok &= run_measure(find_measure(argv[i]));
	for (measure = measures; optind == argc && measure; measure = measure->next)
		ok &= run_measure(measure);
	return !ok;
}
