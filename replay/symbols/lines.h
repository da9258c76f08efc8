/*
 * A table of what lies at addresses of programs. It is JSON, so that a trace can carry it:
 *
 *   { "BUILD_ID:PATH": { "HEX_ADDRESS": [[function, file, line], ...] } }
 */
#ifndef VS_REPLAY_SYMBOLS_LINES_H
#define VS_REPLAY_SYMBOLS_LINES_H

#include <jansson.h>
#include <stdint.h>

struct vs_frame {
	const char *function, *file; /* either may be NULL */
	int line;
};

/* `program` is the first key. Returns how many frames it has filled; they borrow from the table. */
size_t vs_lines_get(const json_t *table, const char *program, uint64_t address,
		    struct vs_frame *frames, size_t room);
void vs_lines_put(json_t *table, const char *program, uint64_t address,
		  const struct vs_frame *frames, size_t count);

/* Adds a file's entries. Returns 0, -ENOENT, or -EBADMSG if it is damaged; then it adds none. */
int vs_lines_load(json_t *table, const char *path);
/* Returns 0 or a negative errno. */
int vs_lines_store(json_t *table, const char *path);

#endif
