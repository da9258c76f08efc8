/* One process's modules and stacks, for the rest of the folder. */
#ifndef VS_REPLAY_SYMBOLS_CODE_H
#define VS_REPLAY_SYMBOLS_CODE_H

#include "replay/symbols/owners.h"
#include "replay/symbols/symbols.h"

#define VS_FIRST_CAPTURE 0x80000000U
#define VS_KEPT_FRAMES 4

struct vs_loaded {
	uint64_t bias, start, end;
	const char *path, *build_id; /* as vs_symbols_file() has them */
	enum vs_code_owner owner;
};

struct vs_stack {
	size_t modules_then; /* a later module may have taken over the addresses */
	bool is_resolved;
	struct vs_site site;
	uint64_t digest;    /* or 0 */
	const char *python; /* as in its event */
	size_t count;
	uint64_t frames[];
};

struct vs_code {
	VS_ARRAY(struct vs_loaded) modules;
	struct vs_map stacks;
	uint32_t captures;
	struct vs_stack_frame frames[VS_KEPT_FRAMES]; /* latest first */
};

/* NULL if none lies there. */
const struct vs_loaded *vs_module_at(const struct vs_code *code, const struct vs_stack *stack,
				     uint64_t address);

/* One frame of a stack, with inlined functions and Python's as frames of their own. */
struct vs_named_frame {
	struct vs_frame source;
	const struct vs_loaded *module; /* NULL for Python's */
	uint64_t address;		/* in the module's file */
};

struct vs_named_frames {
	VS_ARRAY(struct vs_named_frame) all;
};

/*
 * Innermost first, with Python's frames in place of the interpreter's. Those of a runtime are left
 * without a `source`, as few are ever asked for. free() it.
 */
struct vs_named_frames vs_name_frames(struct vs_pool *pool, struct vs_symbols *symbols,
				      const struct vs_code *code, const struct vs_stack *stack);
/* NULL if it has none that is known. */
const char *vs_function_of(struct vs_symbols *symbols, const struct vs_named_frame *frame);

#endif
