#include "tracepoints/values.h"

#include "tracepoints/events.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* A decimal number without a sign or an exponent. Returns what follows it, or NULL. */
static const char *read_number(const char *text, long double *number)
{
	size_t whole = strspn(text, DIGITS), point = text[whole] == '.';
	size_t fraction = point ? strspn(text + whole + 1, DIGITS) : 0;
	const char *unit = text + whole + point + fraction;
	char *end;

	*number = strtold(text, &end);
	return whole + fraction && end == unit ? unit + (*unit == ' ' && unit[1]) : NULL;
}

static int scale(long double number, uint64_t unit, uint64_t *value)
{
	long double scaled = number * unit + 0.5L;

	if (scaled >= (long double)INT64_MAX)
		return -ERANGE;
	*value = (uint64_t)scaled;
	return 0;
}

int vs_parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "", VS_SECOND },
		{ "ns", 1 },
		{ "us", 1000 },
		{ "\xc2\xb5s", 1000 },
		{ "ms", VS_MS },
		{ "s", VS_SECOND },
		{ "m", 60 * VS_SECOND },
		{ "min", 60 * VS_SECOND },
		{ "h", 3600 * VS_SECOND },
		{ "d", 86400 * VS_SECOND },
	};
	long double number;
	const char *unit = read_number(text, &number);

	for (size_t i = 0; unit && i < VS_COUNT(units); i++)
		if (!strcasecmp(unit, units[i].name))
			return scale(number, units[i].ns, ns);
	return -EINVAL;
}

int vs_parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kKmMgGtT";
	long double number;
	const char *unit = read_number(text, &number);
	const char *prefix = unit && *unit ? strchr(prefixes, *unit) : NULL;
	long power = prefix ? (prefix - prefixes) / 2 + 1 : 0;

	if (!unit)
		return -EINVAL;
	if (prefix)
		unit += unit[1] == 'i' || unit[1] == 'I' ? 2 : 1;
	if (*unit && strcasecmp(unit, "B") != 0)
		return -EINVAL;
	return scale(number, UINT64_C(1) << (10 * power), bytes);
}
