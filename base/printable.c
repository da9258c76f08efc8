#include "base/printable.h"

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* These count as printable, but reorder the text around them. */
static bool changes_direction(wchar_t letter)
{
	return (letter >= 0x202a && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
}

void vs_copy_printable(char *safe, const char *text)
{
	static locale_t utf8;
	locale_t before;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	for (const char *end = text + strlen(text); text < end;) {
		mbstate_t state = { 0 };
		wchar_t letter;
		size_t length = mbrtowc(&letter, text, (size_t)(end - text), &state);

		if (length <= 4 && iswprint((wint_t)letter) && !changes_direction(letter)) {
			safe = mempcpy(safe, text, length);
			text += length;
		} else {
			safe += sprintf(safe, "\\x%02x", (unsigned char)*text++);
		}
	}
	*safe = '\0';
	uselocale(before);
}
