// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "parse/value.h"

#define DIGITS		"0123456789"
#define LETTERS		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_BYTES	LETTERS DIGITS "._@+-"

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

/* Longest first. Every name but the letter may have a plural s. */
static const struct unit {
	const char *names[3];
	uint64_t ns;
} units[] = {
	{ { "d", "day" }, 86400 * NS_PER_SECOND },
	{ { "h", "hr", "hour" }, 3600 * NS_PER_SECOND },
	{ { "m", "min", "minute" }, 60 * NS_PER_SECOND },
	{ { "s", "sec", "second" }, NS_PER_SECOND },
	{ { "ms", "msec", "millisecond" }, NS_PER_SECOND / 1000 },
};

/* In nanoseconds; 0 if the @length letters at @text are no unit. */
static uint64_t read_unit(const char *text, size_t length)
{
	/* To systemd that is a month. */
	if (length == 1 && *text == 'M')
		return 0;
	for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++) {
		for (size_t i = 0; i < ARRAY_SIZE(unit->names) && unit->names[i]; i++) {
			size_t size = strlen(unit->names[i]);
			bool plural = i && length == size + 1 && tolower(text[size]) == 's';

			if ((length == size || plural) && !strncasecmp(text, unit->names[i], size))
				return unit->ns;
		}
	}
	return 0;
}

bool is_unit(const char *text)
{
	return !text[strspn(text, LETTERS)] && read_unit(text, strlen(text));
}

/* Reads one number and its unit, which is below *@unit, and moves past them. */
static bool read_part(const char **text, uint64_t *unit, uint64_t *ns)
{
	const uint64_t most = SECONDS_MAX * NS_PER_SECOND, before = *unit;
	const char *number = *text, *fraction, *name;
	size_t whole = strspn(number, DIGITS), places, letters;
	uint64_t count, part = 0;

	fraction = number + whole + (number[whole] == '.');
	places = strspn(fraction, DIGITS);
	name = fraction + places + strspn(fraction + places, " ");
	letters = strspn(name, LETTERS);
	*text = name + letters + strspn(name + letters, " ");
	/* A number alone is in seconds, but the 30 of 1h30 could be minutes. */
	*unit = before == UINT64_MAX && !*name ? NS_PER_SECOND : read_unit(name, letters);
	if (!*unit || *unit >= before || whole + places == 0)
		return false;
	while (places--)
		part = (part + (fraction[places] - '0') * *unit) / 10;
	if (!read_digits(number, whole, 10, &count) || count > most / *unit)
		*ns = most;
	else
		*ns = MIN(most, *ns + count * *unit + part);
	return true;
}

int parse_duration(const char *what, const char *text, uint64_t *ns, struct problem *problem)
{
	uint64_t unit = UINT64_MAX;
	const char *rest = text;

	*ns = 0;
	do {
		if (!read_part(&rest, &unit, ns))
			return refuse(problem, "%s must be in d, h, m, s or ms, %s, not " QUOTED, what,
				      "such as 30s, 1.5h or 1h30m", text);
	} while (*rest);
	return 0;
}

int parse_span(const char *what, const char *text, bool zero_too, uint64_t *ns,
	       struct problem *problem)
{
	if (parse_duration(what, text, ns, problem))
		return -1;
	if ((*ns || zero_too) && *ns <= KSEM_DURATION_MAX_NS)
		return 0;
	return refuse(problem, "%s must be %sat most 366d, not " QUOTED, what,
		      zero_too ? "" : "above 0 and ", text);
}

const char *duration_text(uint64_t ns, char text[DURATION_SIZE])
{
	const struct unit *unit = units, *least = units + ARRAY_SIZE(units) - 1;

	while (unit < least && ns % unit->ns)
		unit++;
	if (ns % unit->ns)
		snprintf(text, DURATION_SIZE, "%" PRIu64 ".%06" PRIu64 "ms", ns / unit->ns,
			 ns % unit->ns);
	else
		snprintf(text, DURATION_SIZE, "%" PRIu64 "%s", ns / unit->ns, ns ? *unit->names : "s");
	return text;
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

const char *signal_name(int signo)
{
	return signal_names[signo];
}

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
			return refuse(problem, "label '%.*s' has a space or a control character; %s",
				      label->length, text, "only commas separate labels");
	return 0;
}

static int read_labels(const char *what, const char *text, unsigned int max, const char *advice,
		       struct problem *problem)
{
	struct label labels[KSEM_SLOTS_MAX];
	unsigned int count = 0;

	do {
		if (count == max)
			return max == 1 ? refuse(problem, "%s takes one label", what) :
					  refuse(problem, "%s has more than %u labels", what, max);
		if (read_label(what, text, &labels[count], problem))
			return -1;
		text += labels[count++].length;
	} while (*text++);

	qsort(labels, count, sizeof(*labels), compare_labels);
	for (unsigned int i = 1; i < count; i++)
		if (!compare_labels(&labels[i - 1], &labels[i]))
			return refuse(problem, "label '%.*s' is given twice; %s", labels[i].length,
				      labels[i].text, advice);
	return 0;
}

int parse_labels(const char *text, struct problem *problem)
{
	if (!*text)
		return 0;
	return read_labels("--slots", text, KSEM_SLOTS_MAX, "--per-slot lets jobs share a slot",
			   problem);
}

unsigned int count_labels(const char *list)
{
	unsigned int count = !!*list;

	for (list = strchr(list, ','); list; list = strchr(list + 1, ','))
		count++;
	return count;
}

int parse_choice(const char *what, const char *text, unsigned int max, struct problem *problem)
{
	if (!*text)
		return refuse(problem, "%s is empty; give a label", what);
	return read_labels(what, text, max, "NAME:N asks for several permits", problem);
}
