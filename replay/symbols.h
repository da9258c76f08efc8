/* What lies at an address of a program's file, from libdw. For sites.c. */
#ifndef VS_REPLAY_SYMBOLS_H
#define VS_REPLAY_SYMBOLS_H

#include "replay/sites.h"

/* The strings last as long as the vs_symbols. */
struct vs_frame {
	const char *function, *file; /* either may be NULL */
	int line;
};

/* One address gives several frames where calls were inlined, innermost first. At least one. */
size_t vs_symbols_look_up(struct vs_symbols *symbols, const char *path, const char *build_id,
			  uint64_t address, struct vs_frame *frames, size_t room);
/* Only the function, or NULL; a file that is of no use is not counted as a problem. */
const char *vs_symbols_function(struct vs_symbols *symbols, const char *path, const char *build_id,
				uint64_t address);
struct vs_pool *vs_symbols_pool(struct vs_symbols *symbols);

#endif
