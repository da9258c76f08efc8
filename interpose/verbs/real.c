#include "interpose/verbs/real.h"

#include "interpose/resolve.h"

#include <errno.h>

static void *no_object(void)
{
	errno = EOPNOTSUPP;
	return NULL;
}

static int no_code(void)
{
	errno = EOPNOTSUPP;
	return EOPNOTSUPP;
}

static ssize_t no_count(void)
{
	return -EOPNOTSUPP;
}

#define ROW(function, node, result) \
	{ { .name = #function, .version = "IBVERBS_" node }, (void *)no_##result },

static struct row {
	struct vs_symbol symbol;
	void *stand_in;
} rows[] = { VS_VERBS_QUERIES(ROW) VS_VERBS_CALLS(ROW) };

void *vs_real_verb(enum vs_real_verb verb)
{
	return vs_resolve(&rows[verb].symbol) ?: rows[verb].stand_in;
}

void vs_find_queries(void)
{
#define FIND(name, ...) rows[VS_REAL_##name].symbol.address = vs_real_verb(VS_REAL_##name);
	VS_VERBS_QUERIES(FIND)
}
