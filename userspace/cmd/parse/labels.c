// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "output/text.h"
#include "parse/labels.h"

#define DIGITS		"0123456789"
#define DIGITS_MAX	9	/* more are a serial number, or part of a UUID */
#define USB_PORT_MAX	31
#define PLAIN_LIST	"write a list such as 0,1,2,3 or a range such as 0-3"

enum form { PLAIN, NUMBER, DASH, COLON, DOTS, HUB_PORT };

/* One of the comma-joined items. All but a PLAIN one start with a prefix and a number. */
struct item {
	const char *text;
	enum form form;
	int prefix;			/* its length */
	int width;			/* of the first number, if it has leading zeros */
	unsigned long first, last;
	const char *suffix;		/* what follows the braces of gpu{0..3}a */
};

/* Returns what follows the number, or NULL if there is none. */
static const char *read_number(const char *text, unsigned long *number)
{
	size_t digits = strspn(text, DIGITS);

	*number = strtoul(text, NULL, 10);
	return digits && digits <= DIGITS_MAX ? text + digits : NULL;
}

/* What the item would be if its first number started at @start. */
static enum form read_from(struct item *item, const char *start)
{
	const char *joint = read_number(start, &item->first), *rest;
	bool braces = start > item->text && start[-1] == '{';

	if (!joint)
		return PLAIN;
	item->prefix = start - item->text - braces;
	item->width = *start == '0' ? joint - start : 0;
	item->last = item->first;
	item->suffix = "";
	if (!*joint)
		return NUMBER;
	rest = joint + (strncmp(joint, "..", 2) ? 1 : 2);
	/* The prefix may be repeated, as in gpu0-gpu3. */
	if (!strncmp(rest, item->text, item->prefix))
		rest += item->prefix;
	rest = read_number(rest, &item->last);
	if (!rest)
		return PLAIN;
	if (braces) {
		item->suffix = rest + 1;
		return !strncmp(joint, "..", 2) && *rest == '}' ? DOTS : PLAIN;
	}
	if (*rest)
		return *joint == '-' && *rest == '.' && !item->prefix ? HUB_PORT : PLAIN;
	if (!strncmp(joint, "..", 2))
		return DOTS;
	return *joint == '-' ? DASH : *joint == ':' && !item->prefix ? COLON : PLAIN;
}

static struct item read_item(const char *text)
{
	struct item item = { .text = text };

	for (const char *start = strpbrk(text, DIGITS); start && item.form == PLAIN;
	     start = strpbrk(start + strspn(start, DIGITS), DIGITS))
		item.form = read_from(&item, start);
	return item;
}

static bool prefix_has(const struct item *item, const char *bytes)
{
	return strcspn(item->text, bytes) < (size_t)item->prefix;
}

/* The end of a UUID, such as GPU-8f61-99, may be all digits. */
static bool is_uuid(const struct item *item)
{
	const char *dash = strrchr(item->text, '-'), *group = dash;

	while (group > item->text && isxdigit((unsigned char)group[-1]))
		group--;
	return dash - group >= 4 && group > item->text && group[-1] == '-';
}

enum reading { ONE_LABEL, RANGE, EITHER };

/*
 * A-B is a range in 0-3, a USB port in 1-1,1-2, and a model in stm32-103. Ranges rise and do
 * not overlap, so the list's other items with the same prefix often tell which it is.
 */
static enum reading read_pair(const struct item *item, const struct item *all, size_t count)
{
	bool sure = !item->first || item->width;

	/* No USB bus has the number 0. */
	if (item->form == DASH && !item->prefix && (!item->first || !item->last))
		return RANGE;
	if (item->first > item->last || (item->first && item->first == item->last) ||
	    (item->form == DASH && is_uuid(item)))
		return ONE_LABEL;
	for (const struct item *other = all; other < all + count; other++) {
		if (other == item || other->form == PLAIN || other->prefix != item->prefix ||
		    strncmp(other->text, item->text, item->prefix))
			continue;
		if (other->form == HUB_PORT ||
		    (other->form == item->form &&
		     ((other->first && other->first >= other->last) ||
		      (other->first <= item->last && item->first <= other->last))))
			return ONE_LABEL;
		sure |= other->form == NUMBER || !other->first;
	}
	if (item->form == COLON)
		return item->first < item->last ? EITHER : ONE_LABEL;
	if (prefix_has(item, DIGITS))
		return EITHER;
	if (sure)
		return RANGE;
	if (!item->prefix || item->text[item->prefix - 1] == '/' || strstr(item->text, "usb"))
		return item->last > USB_PORT_MAX ? RANGE : EITHER;
	return item->first == 1 || prefix_has(item, "/:-_") ? RANGE : EITHER;
}

static bool has_variable(const char *label)
{
	const char *dollar = strchr(label, '$');

	return strchr(label, '`') ||
	       (dollar && dollar[1] && (isalnum((unsigned char)dollar[1]) || strchr("_{(", dollar[1])));
}

/* A pair of brackets with a colon after it is an address, such as [::1]:80. */
static bool has_brackets(const char *label)
{
	const char *open = strpbrk(label, "[{(<"), *close = strpbrk(label, "]})>");

	return (open || close) && !(open && close && close[1] == ':');
}

/* But not those of a path, such as ../a. */
static bool has_dots(const char *label)
{
	const char *dots = strstr(label, "..");

	return (dots && dots[2] != '/') || strstr(label, "\u2026");
}

/* Why nobody would call a slot @label, and what to write instead; or NULL. */
static const char *find_mistake(const char *label)
{
	if (*label == '=')
		return "starts with =; put no space before the =, or leave it out";
	if (*label == '-')
		return "starts with -, as an option does; give the list right after --slots, with no dash";
	if (strpbrk(label, "'\""))
		return "has a quote in it; leave that out";
	if (has_variable(label))
		return "has a variable or a command, which only a shell expands; write its value";
	if (strpbrk(label, "*?"))
		return "is a pattern, which ksem does not match; write a range such as /dev/ttyUSB0-3";
	if (has_dots(label))
		return "is no range of numbers; " PLAIN_LIST;
	if (has_brackets(label))
		return "has a bracket; " PLAIN_LIST;
	/* The last two are the commas of Chinese and Japanese. */
	if (strpbrk(label, ";|") || strstr(label, "\uff0c") || strstr(label, "\u3001"))
		return "has a separator that is not a plain comma; " PLAIN_LIST;
	return NULL;
}

static int check_label(const char *label, struct problem *problem)
{
	if (odd_character(label))
		return refuse(problem, "in --slots, " QUOTED " has %s; type it anew", label,
			      odd_character(label));
	if (find_mistake(label))
		return refuse(problem, "in --slots, " QUOTED " %s", label, find_mistake(label));
	return 0;
}

/* @room is how many more labels there may be. */
static int put_range(const struct item *item, size_t *room, FILE *out, struct problem *problem)
{
	if (item->first > item->last)
		return refuse(problem, "in --slots, " QUOTED " runs backwards; %s", item->text,
			      "put the lower number first");
	if (item->last - item->first > *room)
		return refuse(problem, "in --slots, " QUOTED " makes more than %d labels", item->text,
			      KSEM_SLOTS_MAX);
	*room -= item->last - item->first;
	for (unsigned long number = item->first; number <= item->last; number++)
		fprintf(out, "%.*s%0*lu%s,", item->prefix, item->text, item->width, number,
			item->suffix);
	return 0;
}

static int put_items(const struct item *all, size_t count, FILE *out, struct problem *problem)
{
	size_t room = KSEM_SLOTS_MAX - count;

	if (count == 1 && all->form == NUMBER && !all->prefix && all->first && !all->width)
		return refuse(problem, "--slots %lu could be a count or a label; %s%lu, or --slots 0-%lu",
			      all->first, "for a count write --limit ", all->first, all->first - 1);
	for (const struct item *item = all; item < all + count; item++) {
		enum reading reading = item->form == DOTS ? RANGE : ONE_LABEL;

		if (item->form == DASH || item->form == COLON)
			reading = read_pair(item, all, count);
		if (reading == EITHER)
			return refuse(problem, "in --slots, " QUOTED " could be a range or %s; %s'%.*s%lu..%lu'",
				      item->text, item->form == DASH ? "a name, such as a USB port's" :
				      "one label", "for the range write ", item->prefix, item->text,
				      item->first, item->last);
		if (reading == ONE_LABEL)
			fprintf(out, "%s,", item->text);
		else if (put_range(item, &room, out, problem))
			return -1;
	}
	return 0;
}

static int check_expanded(const char *list, struct problem *problem)
{
	char *copy = must(strdup(list)), *rest = copy;
	int status = parse_labels(list, problem);

	while (!status && *list && rest)
		status = check_label(strsep(&rest, ","), problem);
	free(copy);
	return status;
}

char *expand_slots(const char *text, struct problem *problem)
{
	size_t count = count_labels(text), size;
	struct item *items = must(calloc(count + 1, sizeof(*items)));
	char *copy = must(strdup(text)), *rest = copy, *list;
	FILE *out = must(open_memstream(&list, &size));
	int status;

	for (size_t i = 0; i < count; i++)
		items[i] = read_item(strsep(&rest, ","));
	status = put_items(items, count, out, problem);
	fclose(out);
	free(copy);
	free(items);
	/* Each label was written with a comma after it. */
	((char *)must(list))[size - !!size] = '\0';
	if (!status && !check_expanded(list, problem))
		return list;
	free(list);
	return NULL;
}

bool counts_on(const char *before, const char *word)
{
	unsigned long first, second;
	size_t same = 0;

	if (strchr(before, ','))
		return false;
	while (before[same] && before[same] == word[same])
		same++;
	while (same && isdigit((unsigned char)before[same - 1]))
		same--;
	before = read_number(before + same, &first);
	word = read_number(word + same, &second);
	return before && word && second == first + 1 && !strcmp(before, word);
}
