/* The loaded program and libraries, as `module` events describe them. */
#ifndef VS_INTERPOSE_MODULES_H
#define VS_INTERPOSE_MODULES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Borrows from the loader, so it is valid while the module stays loaded. */
struct vs_module {
	uint64_t bias, start, end;
	const char *name; /* empty for the program */
	const ElfW(Phdr) * segments;
	unsigned segment_count;
};

bool vs_find_module(uint64_t address, struct vs_module *module);
void vs_emit_module(const struct vs_module *module);

#endif
