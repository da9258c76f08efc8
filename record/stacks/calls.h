/* The call of a communication library that a sample lies in. */
#ifndef VS_RECORD_STACKS_CALLS_H
#define VS_RECORD_STACKS_CALLS_H

#include "record/stacks/samples.h"
#include "tracepoints/events.h"

struct vs_found_call {
	char name[64]; /* "" if it lies in none */
	enum vs_sampled kind;
	int function;	 /* of MPI, if it was called directly and by its C name; else -1 */
	unsigned caller; /* that frame's place in the sample */
	/* Of the callers' frames, which hold the counters of their loops. */
	uint64_t digest;
};

struct vs_found_call vs_find_call(struct vs_stack_sample *sample);

#endif
