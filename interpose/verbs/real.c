#include "interpose/verbs/real.h"

#include <errno.h>

void *vs_no_object(void)
{
	errno = EOPNOTSUPP;
	return NULL;
}

int vs_no_code(void)
{
	errno = EOPNOTSUPP;
	return EOPNOTSUPP;
}

ssize_t vs_no_count(void)
{
	return -EOPNOTSUPP;
}

#define ROW(function, node, result) VS_REAL_ROW(function, "IBVERBS_" node, result),

static struct vs_real_row rows[] = { VS_VERBS_QUERIES(ROW) VS_VERBS_CALLS(ROW) };

void *vs_real_verb(enum vs_real_verb verb)
{
	return vs_real_of(&rows[verb]);
}

void vs_find_queries(void)
{
#define FIND(name, ...) rows[VS_REAL_##name].symbol.address = vs_real_verb(VS_REAL_##name);
	VS_VERBS_QUERIES(FIND)
}
