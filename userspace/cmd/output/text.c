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

static void put_json_code(unsigned int code, FILE *out)
{
	if (code > 0xffff) {
		code -= 0x10000;
		fprintf(out, "\\u%04x", 0xd800 + (code >> 10));
		code = 0xdc00 + (code & 0x3ff);
	}
	fprintf(out, "\\u%04x", code);
}

/* Unless @quote is set, the codes below 0x80 that JSON forbids have been escaped already. */
static void put_json_text(const char *text, bool quote, FILE *out)
{
	const char *clean = text;

	while (*text) {
		wchar_t code;
		size_t length = decode(text, &code);

		if (length && (code < 0x7f || code > 0x9f) && !is_format(code) &&
		    !(quote && (code < ' ' || code == '"' || code == '\\'))) {
			text += length;
			continue;
		}
		fwrite(clean, 1, text - clean, out);
		put_json_code(length ? code : REPLACEMENT, out);
		text += length ? length : 1;
		clean = text;
	}
	fputs(clean, out);
}

void put_json(const char *json, FILE *out)
{
	put_json_text(json, false, out);
}

void put_json_string(const char *text, FILE *out)
{
	fputc('"', out);
	put_json_text(text, true, out);
	fputc('"', out);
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
