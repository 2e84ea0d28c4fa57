// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "parse/value.h"

#define DIGITS		"0123456789"
#define NAME_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "._@+-"

int refuse(struct problem *problem, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	vsnprintf(problem->text, sizeof(problem->text), format, ap);
	va_end(ap);
	return -1;
}

/* Unlike strtoull(), takes no sign, space or prefix. */
static bool read_digits(const char *text, size_t length, unsigned int base, uint64_t *number)
{
	*number = 0;
	for (size_t i = 0; i < length; i++) {
		unsigned int digit = text[i] - '0';

		if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit, number))
			return false;
	}
	return true;
}

int parse_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct problem *problem)
{
	if (*text && read_digits(text, strlen(text), 10, number) &&
	    *number >= min && *number <= max)
		return 0;
	return refuse(problem, "%s must be a whole number from %" PRIu64 " to %" PRIu64
		      ", not " QUOTED, what, min, max, text);
}

int parse_count(const char *what, const char *text, unsigned int min, unsigned int max,
		unsigned int *count, struct problem *problem)
{
	uint64_t number = 0;

	if (parse_number(what, text, min, max, &number, problem))
		return -1;
	*count = number;
	return 0;
}

int parse_integer(const char *what, const char *text, int min, int max, int *integer,
		  struct problem *problem)
{
	const char *digits = text + (*text == '-' || *text == '+');
	uint64_t size;

	if (*digits && read_digits(digits, strlen(digits), 10, &size) && size <= UINT32_MAX) {
		int64_t number = *text == '-' ? -(int64_t)size : (int64_t)size;

		if (number >= min && number <= max) {
			*integer = number;
			return 0;
		}
	}
	return refuse(problem, "%s must be a whole number from %d to %d, not " QUOTED, what, min,
		      max, text);
}

/* In nanoseconds; 0 if @text is no unit. */
static uint64_t read_unit(const char *text)
{
	static const struct {
		char name[3];
		unsigned int ms;
	} units[] = {
		{ "", 1000 }, { "ms", 1 }, { "s", 1000 }, { "m", 60 * 1000 },
		{ "h", 60 * 60 * 1000 }, { "d", 24 * 60 * 60 * 1000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(text, units[i].name))
			return units[i].ms * (NS_PER_SECOND / 1000);
	return 0;
}

int parse_duration(const char *what, const char *text, uint64_t *ns, struct problem *problem)
{
	const uint64_t most = SECONDS_MAX * NS_PER_SECOND;
	size_t whole = strspn(text, DIGITS);
	const char *fraction = text + whole + (text[whole] == '.');
	size_t places = strspn(fraction, DIGITS);
	uint64_t unit = read_unit(fraction + places), count, part = 0;

	if (!unit || whole + places == 0)
		return refuse(problem, "%s must be a number with ms, s, m, h or d, %s, not " QUOTED,
			      what, "such as 30s or 1.5h", text);
	while (places--)
		part = (part + (fraction[places] - '0') * unit) / 10;
	*ns = most;
	if (read_digits(text, whole, 10, &count) && count <= (most - part) / unit)
		*ns = count * unit + part;
	return 0;
}

int parse_mode(const char *text, mode_t *mode, struct problem *problem)
{
	uint64_t number;

	if (!*text || !read_digits(text, strlen(text), 8, &number) || number > 0777)
		return refuse(problem, "--mode must be octal, from 0 to 0777, not " QUOTED, text);
	*mode = number;
	return 0;
}

#define NAMED(name) \
	[SIG##name] = #name

static const char *const signal_names[NSIG] = {
	NAMED(HUP), NAMED(INT), NAMED(QUIT), NAMED(ILL), NAMED(TRAP), NAMED(ABRT), NAMED(BUS),
	NAMED(FPE), NAMED(KILL), NAMED(USR1), NAMED(SEGV), NAMED(USR2), NAMED(PIPE), NAMED(ALRM),
	NAMED(TERM), NAMED(CHLD), NAMED(CONT), NAMED(STOP), NAMED(TSTP), NAMED(TTIN), NAMED(TTOU),
	NAMED(URG), NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH), NAMED(POLL),
	NAMED(PWR), NAMED(SYS),
};

int parse_signal(const char *text, int *signo, struct problem *problem)
{
	const char *name = strncasecmp(text, "SIG", 3) ? text : text + 3;
	uint64_t number;

	for (*signo = 1; *signo < NSIG; ++*signo)
		if (signal_names[*signo] && !strcasecmp(name, signal_names[*signo]))
			return 0;
	if (parse_number("", text, 0, NSIG - 1, &number, problem))
		return refuse(problem, QUOTED " is not a signal; 'kill -l' lists them", text);
	*signo = number;
	return 0;
}

int parse_name(const char *text, struct problem *problem)
{
	size_t length = strspn(text, NAME_BYTES);

	if (length && length < KSEM_NAME_SIZE && !text[length] && *text != '.' && *text != '-')
		return 0;
	return refuse(problem, "bad name " QUOTED ": use 1 to %d of %s", text, KSEM_NAME_SIZE - 1,
		      "A-Z a-z 0-9 . _ @ + -, and start with neither . nor -");
}

bool could_be_names(const char *text)
{
	size_t length = strspn(text, NAME_BYTES ":,");

	return length && length < 2 * KSEM_NAME_SIZE && !text[length];
}

/* Whether at most @edits letters added, dropped, changed or swapped make @typed the word @name. */
static bool is_near(const char *typed, const char *name, int edits)
{
	for (; *typed && *name != ' ' && !strncasecmp(typed, name, 1); typed++)
		name++;
	if (!*name || *name == ' ')
		return strlen(typed) <= (size_t)edits;
	if (!edits--)
		return false;
	if (is_near(typed, name + 1, edits))
		return true;
	if (!*typed)
		return false;
	if (typed[0] == name[1] && typed[1] == name[0] && is_near(typed + 2, name + 2, edits))
		return true;
	return is_near(typed + 1, name, edits) || is_near(typed + 1, name + 1, edits);
}

int distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);

	if (is_near(typed, name, 0))
		return 0;
	if (length > 1 && !strncasecmp(typed, name, length))
		return 1;
	if (length > 1 && is_near(typed, name, 1))
		return 2;
	return length > 3 && is_near(typed, name, 2) ? 3 : TOO_FAR;
}

struct label {
	const char *text;
	int length;
};

static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left, *b = right;

	return a->length != b->length ? a->length - b->length : memcmp(a->text, b->text, a->length);
}

static int read_label(const char *what, const char *text, struct label *label,
		      struct problem *problem)
{
	size_t length = strcspn(text, ",");

	if (!length)
		return refuse(problem, "%s has an empty label; %s", what,
			      "put one comma between labels, and no space");
	if (length >= KSEM_LABEL_SIZE)
		return refuse(problem, "%s has a label of %zu bytes; the most is %d", what, length,
			      KSEM_LABEL_SIZE - 1);
	*label = (struct label){ text, length };
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)text[i] <= ' ' || text[i] == '\177')
			return refuse(problem, "label '%.*s' has a space or a control character",
				      label->length, text);
	return 0;
}

static int read_labels(const char *what, const char *text, unsigned int max, const char *advice,
		       unsigned int *count, struct problem *problem)
{
	struct label labels[KSEM_SLOTS_MAX];

	*count = 0;
	do {
		if (*count == max)
			return max == 1 ? refuse(problem, "%s takes one label", what) :
					  refuse(problem, "%s has more than %u labels", what, max);
		if (read_label(what, text, &labels[*count], problem))
			return -1;
		text += labels[(*count)++].length;
	} while (*text++);

	qsort(labels, *count, sizeof(*labels), compare_labels);
	for (unsigned int i = 1; i < *count; i++)
		if (!compare_labels(&labels[i - 1], &labels[i]))
			return refuse(problem, "label '%.*s' is given twice; %s", labels[i].length,
				      labels[i].text, advice);
	return 0;
}

int parse_labels(const char *text, unsigned int *count, struct problem *problem)
{
	*count = 0;
	if (!*text)
		return 0;
	return read_labels("--slots", text, KSEM_SLOTS_MAX, "--per-slot lets jobs share a label",
			   count, problem);
}

int parse_choice(const char *what, const char *text, unsigned int max, struct problem *problem)
{
	unsigned int count;

	if (!*text)
		return refuse(problem, "%s is empty; give a label", what);
	return read_labels(what, text, max, "NAME:N asks for several permits", &count, problem);
}
