#include "transport/softdev/setup/spec.h"

#include "base/values.h"
#include "tracepoints/events.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum key { RANK, BETWEEN, QP, AT, AFTER, FOR, PERCENT, SEED, BY, KEYS };

#define BIT(key) (1U << (key))
#define START (BIT(AT) | BIT(AFTER))
#define PATH (BIT(RANK) | BIT(BETWEEN) | START | BIT(FOR))
#define A_TIME "a time, such as 2, 0.5, 500ms or 20us"

static const struct {
	const char *name, *wants;
} keys[] = {
	[RANK] = { "rank", "a rank" },
	[BETWEEN] = { "between", "two ranks, such as 0-1" },
	[QP] = { "qp", "a number from 1, in the order in which the rank made its QPs" },
	[AT] = { "at", A_TIME },
	[AFTER] = { "after", "a number of send requests" },
	[FOR] = { "for", A_TIME },
	[PERCENT] = { "percent", "a number above 0 and up to 100" },
	[SEED] = { "seed", "a whole number" },
	[BY] = { "by", A_TIME },
};

static const struct kind {
	const char *name, *usage;
	unsigned allows, needs;
} kinds[] = {
	[VS_PORT_DOWN] = { "port-down", "[:rank=R]", BIT(RANK) | START | BIT(FOR), 0 },
	[VS_CUT] = { "cut", ":between=A-B", PATH & ~BIT(RANK), BIT(BETWEEN) },
	[VS_DROP] = { "drop", ":percent=P[,seed=N][,between=A-B|rank=R]",
		      PATH | BIT(PERCENT) | BIT(SEED), BIT(PERCENT) },
	[VS_DELAY] = { "delay", ":by=TIME[,between=A-B|rank=R]", PATH | BIT(BY), BIT(BY) },
	[VS_QP_FAIL] = { "qp-fail", ":rank=R[,qp=K]", BIT(RANK) | BIT(QP) | START, BIT(RANK) },
	[VS_LIMIT] = { "limit", ":NAME=VALUE...[,rank=R]", BIT(RANK), 0 },
};

#define LIMIT_ROW(name, most, least) { #name, offsetof(struct vs_limits, name), least, most },
static const struct limit {
	const char *name;
	size_t offset;
	uint64_t least, most;
} limits[] = { VS_LIMITS(LIMIT_ROW) };

__attribute__((format(printf, 2, 3))) static bool refuse(const char *spec, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "verbscope: --fault '%s': ", spec);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputs("\nThe faults are:\n", stderr);
	for (size_t i = 0; i < VS_COUNT(kinds); i++)
		fprintf(stderr, "  %s%s\n", kinds[i].name, kinds[i].usage);
	fputs("All but limit take after=SENDS and at=TIME; the first four also take for=TIME.\n"
	      "A limit's NAME is one of:",
	      stderr);
	for (size_t i = 0; i < VS_COUNT(limits); i++)
		fprintf(stderr, "%s%s", i % 9 ? " " : "\n  ", limits[i].name);
	fputc('\n', stderr);
	return false;
}

/* Returns what follows the number, or NULL. */
static const char *read_whole(const char *text, uint64_t most, uint64_t *value)
{
	char *rest;

	*value = strtoull(text, &rest, 10);
	return isdigit((unsigned char)*text) && *value <= most ? rest : NULL;
}

static bool read_count(const char *text, uint64_t *value)
{
	text = read_whole(text, INT64_MAX, value);
	return text && !*text;
}

static bool read_ranks(const char *text, int *rank, int *other)
{
	uint64_t number;

	text = read_whole(text, INT_MAX, &number);
	*rank = (int)number;
	if (text && other) {
		text = *text == '-' ? read_whole(text + 1, INT_MAX, &number) : NULL;
		*other = (int)number;
	}
	return text && !*text;
}

static bool read_value(struct vs_fault *fault, enum key key, const char *text)
{
	char *rest;

	switch (key) {
	case RANK:
	case BETWEEN:
		return read_ranks(text, &fault->rank, key == BETWEEN ? &fault->other : NULL);
	case QP:
		return read_count(text, &fault->qp) && fault->qp;
	case AT:
		return !vs_parse_duration(text, &fault->at);
	case AFTER:
		return read_count(text, &fault->after);
	case FOR:
		return !vs_parse_duration(text, &fault->lasts) && fault->lasts;
	case PERCENT:
		fault->percent = strtod(text, &rest);
		return (!*rest || !strcmp(rest, "%")) && fault->percent > 0 &&
		       fault->percent <= 100;
	case SEED:
		return read_count(text, &fault->seed);
	default:
		return !vs_parse_duration(text, &fault->delay) && fault->delay;
	}
}

static bool read_limit(const char *spec, struct vs_fault *fault, const struct limit *limit,
		       const char *text)
{
	uint64_t *value = (uint64_t *)((char *)&fault->limits + limit->offset);

	if (vs_parse_size(text, value))
		return refuse(spec, "%s needs a number, such as 100 or 4K, not '%s'", limit->name,
			      text);
	if (*value < limit->least || *value > limit->most)
		return refuse(spec, "%s must be from %" PRIu64 " to %" PRIu64, limit->name,
			      limit->least, limit->most);
	if (value == &fault->limits.mtu && *value & (*value - 1))
		return refuse(spec, "mtu must be 256, 512, 1024, 2048 or 4096");
	return true;
}

/* `given` gathers the keys; a limit counts as KEYS. */
static bool read_setting(const char *spec, struct vs_fault *fault, char *text, unsigned *given)
{
	const struct kind *kind = &kinds[fault->kind];
	const char *name = strsep(&text, "="), *value = text ? text : "";

	name += strspn(name, " ");
	for (enum key key = 0; key < KEYS; key++) {
		if (strcmp(name, keys[key].name) || !(kind->allows & BIT(key)))
			continue;
		if (*given & BIT(key))
			return refuse(spec, "%s is given twice", name);
		*given |= BIT(key);
		return read_value(fault, key, value) ||
		       refuse(spec, "%s needs %s, not '%s'", name, keys[key].wants, value);
	}
	*given |= BIT(KEYS);
	for (size_t i = 0; fault->kind == VS_LIMIT && i < VS_COUNT(limits); i++)
		if (!strcmp(name, limits[i].name))
			return read_limit(spec, fault, &limits[i], value);
	return refuse(spec, "%s has no setting '%s'", kind->name, name);
}

static bool read_all(const char *spec, char *text, struct vs_fault *fault)
{
	const char *name = strsep(&text, ":,");
	unsigned given = 0, missing;

	while (fault->kind < VS_COUNT(kinds) && strcmp(name, kinds[fault->kind].name))
		fault->kind++;
	if (fault->kind == VS_COUNT(kinds))
		return refuse(spec, "there is no fault '%s'", name);
	while (text)
		if (!read_setting(spec, fault, strsep(&text, ":,"), &given))
			return false;
	missing = kinds[fault->kind].needs & ~given;
	if (missing)
		return refuse(spec, "%s needs %s=", name, keys[__builtin_ctz(missing)].name);
	if (given & BIT(RANK) && given & BIT(BETWEEN))
		return refuse(spec, "give rank= or between=, not both");
	if (fault->kind == VS_LIMIT && !(given & BIT(KEYS)))
		return refuse(spec, "limit needs a NAME=VALUE");
	return true;
}

bool vs_read_fault(const char *spec, struct vs_fault *fault)
{
	char *text = strdup(spec);
	bool valid;

	fault->rank = fault->other = VS_ANY_RANK;
	fault->limits = (struct vs_limits){ VS_LIMITS(VS_LIMIT_DEFAULT) };
	valid = text ? read_all(spec, text, fault) : refuse(spec, "out of memory");
	free(text);
	return valid;
}
