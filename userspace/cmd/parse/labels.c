// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse/labels.h"

#define DIGITS		"0123456789"
#define PLAIN_LIST	"write each label, with commas between, as in --slots 0,1,2,3"
#define EN_DASH		"\u2013"

static bool has_any(const char *label, const char *const *parts)
{
	while (*parts && !strstr(label, *parts))
		parts++;
	return *parts;
}

static bool has_variable(const char *label)
{
	const char *dollar = strchr(label, '$');

	return strchr(label, '`') ||
	       (dollar && dollar[1] && (isalpha((unsigned char)dollar[1]) || strchr("_{(", dollar[1])));
}

/* A pair of brackets with text after it is an address, such as [::1]:80. */
static bool has_brackets(const char *label)
{
	const char *open = strpbrk(label, "[{("), *close = strpbrk(label, "]})");

	return (open || close) && !(open && close && close[1] == ':');
}

static bool has_dots(const char *label)
{
	const char *dots = strstr(label, "..");

	return dots && dots > label && isalnum((unsigned char)dots[-1]);
}

static const char *doubt_label(const char *label)
{
	/* Curly and angle quotes; semicolons, bars, Chinese commas and the no-break space. */
	static const char *const quotes[] = {
		"\u2018", "\u2019", "\u201c", "\u201d", "\u201e", "\u00ab", "\u00bb", NULL
	};
	static const char *const separators[] = { ";", "|", "\uff0c", "\u3001", "\u00a0", NULL };

	if (has_any(label, quotes) || strchr("'\"", *label))
		return "its quotes are part of it";
	if (has_variable(label))
		return "ksem expands no variable or command";
	if (has_dots(label))
		return "ksem expands no range";
	if (has_brackets(label))
		return "its brackets are part of it";
	return has_any(label, separators) ? "only a plain comma separates labels" : NULL;
}

/* Reads "3" or "0-3", perhaps after letters, as in "gpu0-3". */
static bool read_range(const char *label, unsigned long *first, unsigned long *last)
{
	char *rest;

	while (isalpha((unsigned char)*label))
		label++;
	if (!strspn(label, DIGITS))
		return false;
	*first = strtoul(label, &rest, 10);
	*last = *first;
	if (!*rest)
		return true;
	if (*rest == '-')
		rest++;
	else if (!strncmp(rest, EN_DASH, strlen(EN_DASH)))
		rest += strlen(EN_DASH);
	else
		return false;
	*last = strtoul(rest, NULL, 10);
	return !rest[strspn(rest, DIGITS)] && *last > *first;
}

static int doubt(unsigned int count, const char *label, const char *cause, struct problem *problem)
{
	if (count == 1)
		return refuse(problem, "--slots makes one label, " QUOTED ": %s; " PLAIN_LIST, label,
			      cause);
	return refuse(problem, "--slots makes %u labels, among them " QUOTED ": %s; " PLAIN_LIST,
		      count, label, cause);
}

int doubt_labels(const char *labels, unsigned int count, struct problem *problem)
{
	char label[KSEM_LABEL_SIZE], range[KSEM_LABEL_SIZE] = "";
	unsigned long first = 0, last = 0, before = 0;
	/* Ranges rise through a list, as in 0-3,6. USB ports such as 1-2,1-3 do not. */
	bool rising = true;

	for (unsigned int i = 0; i < count; i++) {
		size_t length = strcspn(labels, ",");

		*(char *)mempcpy(label, labels, length) = '\0';
		labels += length + 1;
		if (doubt_label(label))
			return doubt(count, label, doubt_label(label), problem);
		rising = rising && read_range(label, &first, &last) && (!i || first > before);
		if (rising && last > first && !*range)
			strcpy(range, label);
		before = last;
	}
	if (rising && *range)
		return doubt(count, range, "ksem expands no range", problem);
	if (count == 1 && rising && first && isdigit((unsigned char)*label))
		return doubt(count, label, "it is not a count, which --limit takes", problem);
	return 0;
}
