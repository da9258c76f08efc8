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

/* As Slurm has them: M:S and H:M:S, and after days and a dash H, H:M or H:M:S. */
static int parse_clock(const char *text, uint64_t *ns)
{
	const char *dash = strchr(text, '-');
	long double days = 0, seconds;
	int fields = 1;

	if (dash &&
	    (read_number(text, &days) != dash || strspn(text, DIGITS) != (size_t)(dash - text)))
		return -EINVAL;
	text = dash ? dash + 1 : text;
	if (!read_number(text, &seconds) || (dash && seconds >= 24))
		return -EINVAL;
	for (text += strspn(text, DIGITS); *text && fields < 3; text += 3, fields++) {
		if (*text != ':' || strspn(text + 1, DIGITS) != 2 || text[1] > '5')
			return -EINVAL;
		seconds = seconds * 60 + (text[1] - '0') * 10 + (text[2] - '0');
	}
	for (; dash && fields < 3; fields++)
		seconds *= 60;
	return *text ? -EINVAL : scale(days * 86400 + seconds, VS_SECOND, ns);
}

/* 0 for none. */
static uint64_t unit_named(const char *name, size_t length)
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

	for (size_t i = 0; i < VS_COUNT(units); i++)
		for (size_t k = 0; k < VS_COUNT(units[i].names) && units[i].names[k]; k++)
			if (strlen(units[i].names[k]) == length &&
			    !strncasecmp(name, units[i].names[k], length))
				return units[i].ns;
	return 0;
}

/* In 1h30m each number has a unit, and a smaller one than the last. */
int vs_parse_duration(const char *text, uint64_t *ns)
{
	uint64_t last = UINT64_MAX;
	long double number, sum = 0;

	if (strpbrk(text, ":-"))
		return parse_clock(text, ns);
	do {
		const char *name = read_number(text, &number);
		size_t length = name ? strcspn(name, DIGITS ". ") : 0;
		uint64_t unit = name ? unit_named(name, length) : 0;

		if (!unit || unit >= last || (!length && (last != UINT64_MAX || *name)))
			return -EINVAL;
		sum += number * unit;
		last = unit;
		text = name + length + (name[length] == ' ' && name[length + 1]);
	} while (*text);
	return scale(sum, 1, ns);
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
