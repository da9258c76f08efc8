/* From the addresses in a trace to the user's own source lines. */
#ifndef VS_REPLAY_SYMBOLS_SITES_H
#define VS_REPLAY_SYMBOLS_SITES_H

#include "base/text.h"
#include "tracepoints/events.h"

/* The files that have been opened, for all processes. */
struct vs_symbols *vs_symbols_new(void);
void vs_symbols_free(struct vs_symbols *symbols);
/* Why a file that was needed gave no lines, a sentence each; NULL past the last. */
const char *vs_symbols_problem(const struct vs_symbols *symbols, size_t index);

/* One process's modules and stacks. */
struct vs_code *vs_code_new(void);
void vs_code_free(struct vs_code *code);
void vs_code_add_module(struct vs_code *code, struct vs_symbols *symbols,
			const struct vs_ev_module *module);
void vs_code_add_stack(struct vs_code *code, const struct vs_ev_stack *stack);
/* Returns a site that stands for a captured stack, or 0 if it is empty. */
uint32_t vs_code_add_capture(struct vs_code *code, const struct vs_ev_thread_state *thread);
/* Whether a communication library made the call at this site, and not the program. */
bool vs_code_is_in_runtime(const struct vs_code *code, uint32_t id);
/* Asks `symbols` all that any stack's site would, for as long as `goes_on` agrees. */
void vs_code_look_up_all(const struct vs_code *code, struct vs_symbols *symbols,
			 bool (*goes_on)(void *data), void *data);

/* An address as its file counts it. The strings belong to the vs_symbols. */
struct vs_in_file {
	const char *path, *build_id;
	uint64_t address;
};

/* False unless it lies in the program, or in one of the program's own libraries. */
bool vs_code_locate(const struct vs_code *code, uint64_t address, struct vs_in_file *place);
/* The same for the innermost such call of a site. */
bool vs_code_locate_caller(const struct vs_code *code, uint32_t id, struct vs_in_file *place);

/* The frame that held a buffer, as the event `seq` of thread `tid` told. */
struct vs_stack_frame {
	uint32_t tid, seq;
	uint64_t buffer, call, sp, fp, cfa;
};

/* NULL unless it is one of the last few that were told of. */
const struct vs_stack_frame *vs_code_frame_of(const struct vs_code *code, uint64_t buffer);

/* The strings belong to the job. Any may be NULL. */
struct vs_site {
	const char *line;     /* for people: "VecNorm, solver.c:41" or "halo.py:7 in exchange" */
	const char *source;   /* "solver.c:41", or "solver+0x1a2b" without debug information */
	const char *through;  /* the function of another's library that the line called */
	const char *function; /* the Python function that it is in */
	const char *callers;  /* "main.c:12 < main.c:80" */
	const char *inside;   /* the function of a runtime that the stack ends in */
};

/* `id` is a `site` field, or what vs_code_add_capture() gave. */
struct vs_site vs_code_site(const struct vs_code *code, struct vs_symbols *symbols, uint32_t id);

/* The same for the same stack in any process, with no file opened. 0 for none. */
uint64_t vs_code_digest(const struct vs_code *code, uint32_t id);

struct vs_frame_texts {
	VS_ARRAY(const char *) all;
};

/*
 * A line for each frame of that stack, outermost first. Unless it `is_whole`, it lacks the C
 * library's start-up and what lies below the entry into a runtime. free() it.
 */
struct vs_frame_texts vs_code_frames(struct vs_pool *pool, const struct vs_code *code,
				     struct vs_symbols *symbols, uint32_t id, bool is_whole);

#endif
