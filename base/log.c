#include "base/log.h"

#include "base/environment.h"

#include <stdio.h>
#include <string.h>

void vs_assertion_failed(const char *condition, const char *file, int line)
{
	fprintf(stderr,
		"verbscope: internal error at %s:%d: %s; please report it, with the trace\n",
		basename(file), line, condition);
	abort();
}

bool vs_logs(const char *topic)
{
	const char *topics = getenv(VS_ENV_LOG);

	return topics && (strcasestr(topics, topic) || strcasestr(topics, "all"));
}

void vs_log(const char *topic, const char *format, ...)
{
	struct vs_pool pool = { 0 };
	va_list arguments;

	va_start(arguments, format);
	fprintf(stderr, "verbscope [%s] %s\n", topic,
		vs_printable(&pool, vs_vtext(&pool, format, arguments)));
	va_end(arguments);
	vs_pool_clear(&pool);
}
