/* A made-up event, filled in a field at a time. */
#ifndef VS_TESTS_UNIT_DRAFT_H
#define VS_TESTS_UNIT_DRAFT_H

#include "replay/ctf/event.h"
#include "tracepoints/schema.h"

#define MAX_ELEMENTS 64
#define MAX_SEQUENCES 4

/* Starts out zeroed. */
struct draft {
	struct vs_event event;
	uint64_t elements[MAX_SEQUENCES][MAX_ELEMENTS];
	size_t sequences;
};

void draft_begin(struct draft *draft, enum vs_event_id id);
/* Sets an integer, or adds to a sequence. */
void draft_store(struct draft *draft, const struct vs_field *field, uint64_t value);
/* Takes a line as vs_script_event() does, cuts it up, and borrows from it. */
bool draft_parse(struct draft *draft, char *line);

#endif
