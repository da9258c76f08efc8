#include "replay/text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void vs_pool_clear(struct vs_pool *pool)
{
	VS_EACH(string, pool->strings)
		free(*string);
	free(pool->strings.at);
	*pool = (struct vs_pool){ 0 };
}

const char *vs_vtext(struct vs_pool *pool, const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		vs_out_of_memory();
	VS_PUSH(pool->strings, text);
	return text;
}

const char *vs_text(struct vs_pool *pool, const char *format, ...)
{
	const char *text;
	va_list arguments;

	va_start(arguments, format);
	text = vs_vtext(pool, format, arguments);
	va_end(arguments);
	return text;
}

const char *vs_join(struct vs_pool *pool, const char *list, const char *separator, const char *item)
{
	if (!list || !item)
		return list ? list : item;
	return vs_text(pool, "%s%s%s", list, separator, item);
}

const char *vs_counted(struct vs_pool *pool, int64_t count, const char *noun)
{
	return vs_text(pool, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *vs_duration(struct vs_pool *pool, int64_t ns)
{
	if (ns < 1000000)
		return vs_text(pool, "%.0f us", (double)ns / 1e3);
	if (ns < 1000000000)
		return vs_text(pool, "%.0f ms", (double)ns / 1e6);
	return vs_text(pool, "%.1f s", (double)ns / 1e9);
}

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* These count as printable, but reorder the text around them. */
static bool changes_direction(wchar_t letter)
{
	return (letter >= 0x202a && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
}

const char *vs_printable(struct vs_pool *pool, const char *text)
{
	static locale_t utf8;
	locale_t before;
	char *safe, *to;

	if (is_plain(text))
		return text;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	to = safe = vs_alloc(strlen(text) + 1, 4);
	for (const char *end = text + strlen(text); text < end;) {
		mbstate_t state = { 0 };
		wchar_t letter;
		size_t length = mbrtowc(&letter, text, (size_t)(end - text), &state);

		if (length <= 4 && iswprint((wint_t)letter) && !changes_direction(letter)) {
			to = mempcpy(to, text, length);
			text += length;
		} else {
			to += sprintf(to, "\\x%02x", (unsigned char)*text++);
		}
	}
	uselocale(before);
	VS_PUSH(pool->strings, safe);
	return safe;
}
