// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base.h"
#include "output/text.h"

#define CODE_MAX	0x10ffff
#define REPLACEMENT	0xfffd
#define INVISIBLE	"an invisible character"

/*
 * Unicode's format characters and its line and paragraph separators, which reorder
 * or hide the text around them. The C library has no class for them, and calls most
 * of them printable.
 */
static bool is_format(wchar_t code)
{
	static const wchar_t ranges[][2] = {
		{ 0xad, 0xad }, { 0x600, 0x605 }, { 0x61c, 0x61c }, { 0x6dd, 0x6dd },
		{ 0x70f, 0x70f }, { 0x890, 0x891 }, { 0x8e2, 0x8e2 }, { 0x180e, 0x180e },
		{ 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x206f }, { 0xfeff, 0xfeff },
		{ 0xfff9, 0xfffb }, { 0x110bd, 0x110bd }, { 0x110cd, 0x110cd },
		{ 0x13430, 0x1343f }, { 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a },
		{ 0xe0001, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && code >= ranges[i][0]; i++)
		if (code <= ranges[i][1])
			return true;
	return false;
}

bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '\\')
		text++;
	return !*text;
}

void put_printable(const char *text, FILE *out)
{
	const char *end = text + strlen(text);

	/* Not in main(): a job that need not wait should not pay for a locale. */
	if (!is_plain(text))
		setlocale(LC_CTYPE, "");
	while (text < end) {
		mbstate_t state = { };
		wchar_t code;
		ssize_t length = mbrtowc(&code, text, end - text, &state);

		if (length > 0 && iswprint(code) && !is_format(code) && strncmp(text, "\\x", 2)) {
			fwrite(text, 1, length, out);
			text += length;
		} else {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

/* Returns the length of the character at @text, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *code)
{
	/* Both encodings are built into the C library, so this depends on no file or locale. */
	static iconv_t from_utf8;
	char *in = (char *)text, *out = (char *)code;
	size_t in_left = strnlen(text, 4), out_left = sizeof(*code);

	*code = (unsigned char)*text;
	if (*code < 0x80)
		return 1;
	if (!from_utf8)
		from_utf8 = iconv_open("WCHAR_T", "UTF-8");
	iconv(from_utf8, &in, &in_left, &out, &out_left);
	return out_left || *code > CODE_MAX ? 0 : in - text;
}

const char *odd_character(const char *text)
{
	static const struct {
		wchar_t first, last;
		const char *name;
	} kinds[] = {
		{ '\r', '\r', "a carriage return" },
		{ 0xa0, 0xa0, "a no-break space" }, { 0x2007, 0x2007, "a no-break space" },
		{ 0x202f, 0x202f, "a no-break space" }, { 0x2000, 0x200a, "a typographic space" },
		{ 0x205f, 0x205f, "a typographic space" }, { 0x3000, 0x3000, "a wide space" },
		{ 0x2018, 0x201f, "a curly quote" }, { 0xab, 0xab, "an angle quote" },
		{ 0xbb, 0xbb, "an angle quote" }, { 0x2010, 0x2015, "a typographic dash" },
		{ 0x2212, 0x2212, "a typographic dash" }, { 0x80, 0x9f, INVISIBLE },
		{ 0x34f, 0x34f, INVISIBLE }, { 0x115f, 0x1160, INVISIBLE },
		{ 0x2800, 0x2800, INVISIBLE }, { 0x3164, 0x3164, INVISIBLE },
		{ 0xfe00, 0xfe0f, INVISIBLE },
	};
	static char phrase[48];

	while (*text) {
		wchar_t code;
		size_t length = decode(text, &code);
		const char *name;

		/* A file may have been saved as Latin-1. */
		if (!length)
			code = (unsigned char)*text;
		name = is_format(code) ? INVISIBLE : NULL;
		for (size_t i = 0; !name && i < ARRAY_SIZE(kinds); i++)
			if (code >= kinds[i].first && code <= kinds[i].last)
				name = kinds[i].name;
		if (name && (length || code == 0xa0)) {
			snprintf(phrase, sizeof(phrase), "%s (U+%04X)", name, (unsigned int)code);
			return phrase;
		}
		text += length ?: 1;
	}
	return NULL;
}

static void put_json_code(unsigned int code, FILE *out)
{
	if (code > 0xffff) {
		code -= 0x10000;
		fprintf(out, "\\u%04x", 0xd800 + (code >> 10));
		code = 0xdc00 + (code & 0x3ff);
	}
	fprintf(out, "\\u%04x", code);
}

/* libsmartcols escapes what JSON requires, but passes on every byte from 0x7f up. */
void put_json(const char *json, FILE *out)
{
	const char *clean = json;

	while (*json) {
		wchar_t code;
		size_t length = decode(json, &code);

		if (length && (code < 0x7f || code > 0x9f) && !is_format(code)) {
			json += length;
			continue;
		}
		fwrite(clean, 1, json - clean, out);
		put_json_code(length ? code : REPLACEMENT, out);
		json += length ? length : 1;
		clean = json;
	}
	fputs(clean, out);
}

void put_metric_label(const char *text, FILE *out)
{
	while (*text) {
		wchar_t code;
		size_t length = decode(text, &code);

		if (!length)
			fputs("\xef\xbf\xbd", out);
		else if (code == '\n' || code == '"' || code == '\\')
			fprintf(out, "\\%c", code == '\n' ? 'n' : *text);
		else
			fwrite(text, 1, length, out);
		text += length ? length : 1;
	}
}
