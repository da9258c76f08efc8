#include "base/values.h"

#include "base/units.h"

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

/* H:MM:SS, as schedulers write a limit. They disagree on what 1:30 is, so that is refused. */
static int parse_clock(long double hours, const char *rest, uint64_t *ns)
{
	long double seconds = hours;

	for (int i = 0; i < 2; i++, rest += 3) {
		if (*rest != ':' || strspn(rest + 1, DIGITS) != 2 || rest[1] > '5')
			return -EINVAL;
		seconds = seconds * 60 + (rest[1] - '0') * 10 + (rest[2] - '0');
	}
	return *rest ? -EINVAL : scale(seconds, VS_SECOND, ns);
}

int vs_parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *names[6];
		uint64_t ns;
	} units[] = {
		{ { "ns", "nsec" }, 1 },
		{ { "us", "\xc2\xb5s", "\xce\xbcs", "usec" }, 1000 },
		{ { "ms", "msec" }, VS_MS },
		{ { "", "s", "sec", "secs", "second", "seconds" }, VS_SECOND },
		{ { "m", "min", "mins", "minute", "minutes" }, 60 * VS_SECOND },
		{ { "h", "hr", "hrs", "hour", "hours" }, 3600 * VS_SECOND },
		{ { "d", "day", "days" }, 86400 * VS_SECOND },
	};
	long double number;
	const char *unit = read_number(text, &number);

	if (unit && text[strspn(text, DIGITS)] == ':')
		return parse_clock(number, unit, ns);
	for (size_t i = 0; unit && i < VS_COUNT(units); i++)
		for (size_t k = 0; k < VS_COUNT(units[i].names) && units[i].names[k]; k++)
			if (!strcasecmp(unit, units[i].names[k]))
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
