// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "output/say.h"
#include "parse/conf.h"

#define FILE_MIB_MAX	16
#define FILE_SIZE_MAX	(FILE_MIB_MAX << 20)
#define WORDS_MAX	64
#define BLANKS		" \t\f\v"
#define ENTRY_START	"an entry starts with 'create', 'gate add' or 'drain', not "
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Only the pages that the file fills are ever touched. */
char *conf_read(const char *file, size_t *size)
{
	FILE *in = strcmp(file, "-") ? fopen(file, "re") : stdin;
	char *text = must(malloc(FILE_SIZE_MAX + 1));
	bool good = false;

	*size = in ? fread(text, 1, FILE_SIZE_MAX + 1, in) : 0;
	if (!in || ferror(in))
		say("cannot read %s: %s; see ksem.conf(5)", file, strerror(errno));
	else if (*size > FILE_SIZE_MAX)
		say("%s: larger than %d MiB; split it, and apply each part", file, FILE_MIB_MAX);
	else
		good = true;
	if (in)
		fclose(in);
	if (good)
		return text;
	free(text);
	return NULL;
}

void conf_start(struct conf_reader *reader, char *text, size_t size)
{
	size_t mark = strlen(BYTE_ORDER_MARK);

	text[size] = '\0';
	*reader = (struct conf_reader){ .next = text, .end = text + size };
	if (!strncmp(text, BYTE_ORDER_MARK, mark))
		reader->next += mark;
}

/* Unquotes the word at *@rest in place, and moves *@rest past it. */
static int cut_word(char **rest, struct problem *problem)
{
	char *in = *rest, *out = in, quote = 0;

	for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
		if (*in == quote) {
			quote = 0;
		} else if (!quote && (*in == '\'' || *in == '"')) {
			quote = *in;
		} else if (*in != '\\' || quote == '\'') {
			*out++ = *in;
		} else {
			if (!in[1])
				return refuse(problem, "the line ends in \\; an entry is one line");
			if (!quote || strchr("\"\\$`", in[1]))
				in++;
			*out++ = *in;
		}
	}
	if (quote)
		return refuse(problem, "a %c quote is not closed", quote);
	*rest = *in ? in + 1 : in;
	*out = '\0';
	return 0;
}

static int cut_words(char *line, struct args *args)
{
	for (line += strspn(line, BLANKS); *line && *line != '#'; line += strspn(line, BLANKS)) {
		if (args->count == WORDS_MAX)
			return refuse(&args->problem, "more than %d words; start a comment with #",
				      WORDS_MAX);
		args->words[args->count++] = line;
		if (cut_word(&line, &args->problem))
			return -1;
	}
	args->words[args->count] = NULL;
	return 0;
}

/* Else "ttyS1" would pass for a device that is not plugged in, and never get its gate. */
static int parse_gate_entry(struct args *args, struct conf_entry *entry)
{
	const char *device;

	if (parse_gate_add(args, &entry->gate))
		return -1;
	device = entry->gate.device;
	if (*device != '/' && access(device, F_OK)) {
		entry->owned = format_text("%s%s", strncmp(device, "dev/", 4) ? "/dev/" : "/", device);
		entry->gate.device = entry->owned;
	}
	return 0;
}

static int parse_create_entry(struct args *args, struct conf_entry *entry)
{
	int status = parse_create(args, &entry->sem);

	entry->owned = entry->sem.expanded;
	return status;
}

static int parse_drain_entry(struct args *args, struct conf_entry *entry)
{
	int status = parse_drain(args, &drain_syntax, &entry->drain);

	entry->kind = ENTRY_DRAIN;
	entry->owned = entry->drain.patterns;
	return status;
}

static int parse_entry(struct args *args, struct conf_entry *entry)
{
	const char *verb = args->words[0];

	entry->kind = ENTRY_CREATE;
	if (!strcmp(verb, "gate") && args->count > 1 && !strcmp(args->words[1], "add")) {
		entry->kind = ENTRY_GATE;
		args->words++;
		args->count--;
		return parse_gate_entry(args, entry);
	}
	if (!strcmp(verb, "create"))
		return parse_create_entry(args, entry);
	if (!strcmp(verb, "drain"))
		return parse_drain_entry(args, entry);
	if (!strcasecmp(verb, "create") || !strcasecmp(verb, "drain") ||
	    (!strcasecmp(verb, "gate") && args->count > 1 && !strcasecmp(args->words[1], "add")))
		return refuse(&args->problem, "write 'create', 'gate add' and 'drain' in lower case");
	if (!strcmp(verb, "gate") && args->count > 1)
		return refuse(&args->problem, ENTRY_START "'gate %.80s'", args->words[1]);
	return refuse(&args->problem, ENTRY_START QUOTED, verb);
}

static int parse_line(char *line, struct conf_entry *entry, struct problem *problem)
{
	char *words[WORDS_MAX + 1];
	struct args args = { .words = words, .stored = true };

	if (cut_words(line, &args))
		return refuse(problem, "%s", args.problem.text);
	if (!args.count)
		return 0;
	entry->owned = NULL;
	if (!parse_entry(&args, entry) && !args.private) {
		entry->warning = args.warning;
		return 1;
	}
	free(entry->owned);
	name_odd_character(&args);
	if (args.private)
		return refuse(problem, "--private has no place in a file; %s",
			      "write NAME@UID and --owner UID");
	if (args.help)
		return refuse(problem, "--help has no place in a file");
	if (args.subject)
		return refuse(problem, "%s: %s", args.subject, args.problem.text);
	return refuse(problem, "%s", args.problem.text);
}

int conf_next(struct conf_reader *reader, struct conf_entry *entry, struct problem *problem)
{
	int found = 0;

	while (!found && reader->next < reader->end) {
		char *line = reader->next, *stop = line + strcspn(line, "\r\n");

		entry->line = ++reader->line;
		if (!*stop && stop < reader->end) {
			reader->next = reader->end;
			return refuse(problem, "a NUL byte; save the file as UTF-8 text");
		}
		reader->next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
		*stop = '\0';
		found = parse_line(line, entry, problem);
	}
	return found;
}
