#include "base/text.h"

#include "base/printable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

bool vs_same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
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

const char *vs_printable(struct vs_pool *pool, const char *text)
{
	char *safe;

	if (is_plain(text))
		return text;
	safe = vs_alloc(strlen(text) + 1, VS_ESCAPE_SIZE);
	vs_copy_printable(safe, text);
	VS_PUSH(pool->strings, safe);
	return safe;
}
