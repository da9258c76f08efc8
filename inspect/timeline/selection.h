/* The ranks and the span of time that a command is asked about. */
#ifndef VS_INSPECT_TIMELINE_SELECTION_H
#define VS_INSPECT_TIMELINE_SELECTION_H

#include "replay/model/job.h"

struct vs_rank_range {
	long first, last;
};

typedef VS_ARRAY(struct vs_rank_range) vs_rank_list;

struct vs_selection {
	vs_rank_list ranks; /* empty for all; whoever read them frees them */
	int64_t from, to;
};

/* A number up to `most`, with any spaces around it. Returns what follows, or NULL. */
const char *vs_read_number(const char *text, int base, long most, long *value);
/* Adds a list such as 0,4-7. Returns 0, or trouble. */
int vs_read_ranks(vs_rank_list *ranks, const char *option, const char *text);

bool vs_has_rank(const vs_rank_list *ranks, int64_t rank);

/* `process` may be NULL. */
static inline bool vs_is_among(const vs_rank_list *ranks, const struct vs_process *process)
{
	return process && vs_has_rank(ranks, process->rank);
}

#endif
