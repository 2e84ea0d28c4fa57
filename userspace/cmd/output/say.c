// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdlib.h>

#include "output/say.h"
#include "output/text.h"

int failure_status = EXIT_FAILURE;

static const char *at_file;
static unsigned int at_line;

void *must(void *pointer)
{
	if (!pointer) {
		fputs("ksem: out of memory\n", stderr);
		exit(failure_status);
	}
	return pointer;
}

char *format_text(const char *format, ...)
{
	va_list ap;
	char *text;

	va_start(ap, format);
	if (vasprintf(&text, format, ap) < 0)
		text = NULL;
	va_end(ap);
	return must(text);
}

void say_at(const char *file, unsigned int line)
{
	at_file = file;
	at_line = line;
}

int say(const char *format, ...)
{
	char *text, *line;
	size_t size;
	FILE *out = must(open_memstream(&line, &size));
	va_list ap;

	va_start(ap, format);
	if (vasprintf(&text, format, ap) < 0)
		text = NULL;
	va_end(ap);

	fputs("ksem: ", out);
	if (at_file) {
		put_printable(at_file, out);
		fprintf(out, ":%u: ", at_line);
	}
	put_printable(must(text), out);
	fputc('\n', out);
	fclose(out);
	/* One write, so that the lines of parallel jobs do not mix. */
	fputs(must(line), stderr);
	free(line);
	free(text);
	return EXIT_FAILURE;
}
