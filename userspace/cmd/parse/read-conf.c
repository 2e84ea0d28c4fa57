// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/say.h"
#include "parse/read-conf.h"

#define FILE_MIB_MAX	16
#define FILE_SIZE_MAX	(FILE_MIB_MAX << 20)

/* Only the pages that the file fills are ever touched. */
char *read_conf(const char *file, size_t *size)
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
