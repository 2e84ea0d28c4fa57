// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "text.h"

void put_printable(const char *text, FILE *out)
{
	const char *end = text + strlen(text);

	/* Not in main(): a job that need not wait should not pay for a locale. */
	setlocale(LC_CTYPE, "");
	while (text < end) {
		mbstate_t state = { };
		wchar_t wide;
		ssize_t length = mbrtowc(&wide, text, end - text, &state);

		if (length > 0 && iswprint(wide)) {
			fwrite(text, 1, length, out);
			text += length;
		} else {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

/* The length of the well-formed UTF-8 character at @text, or 0. */
static int decode_utf8(const unsigned char *text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;

	*code = *text;
	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text >= 0xf8)
		return 0;
	*code &= 0x7f >> length;
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* libsmartcols escapes the codes below 0x20 and passes every other byte as it is. */
void put_json(const char *json, FILE *out)
{
	const char *clean = json;

	while (*json) {
		uint32_t code;
		int length = decode_utf8((const unsigned char *)json, &code);

		if (length && (code < 0x7f || code > 0x9f)) {
			json += length;
			continue;
		}
		fwrite(clean, 1, json - clean, out);
		fprintf(out, "\\u%04x", length ? code : 0xfffd);
		json += length ? length : 1;
		clean = json;
	}
	fputs(clean, out);
}
