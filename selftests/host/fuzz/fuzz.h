/* SPDX-License-Identifier: GPL-2.0-only */
/* Each fuzzer checks what its parser accepts against a second, simpler account of the syntax. */
#ifndef FUZZ_H
#define FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "parse/conf.h"
#include "parse/request.h"

#define NAME_PATTERN	"[A-Za-z0-9_@+][A-Za-z0-9._@+-]{0,62}"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* @pattern is compiled once for each place that this is used. */
#define matches(pattern, text) ({							\
	static regex_t regex;								\
	static bool compiled;								\
											\
	compiled = compiled || !regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);	\
	assert(compiled);								\
	!regexec(&regex, text, 0, NULL, 0);						\
})

/* With no byte to spare, so that the sanitizer sees any overrun. */
static inline char *copy_text(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);

	assert(text);
	return memcpy(text, data, size);
}

#endif
