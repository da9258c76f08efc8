/*
 * Redirects calls that the loaded modules make to a function, by changing their GOT slots.
 *
 * UCX, libfabric and Open MPI find munmap and its kin with dlsym and overwrite their code, or else
 * change GOT slots too. Had we exported those names, they would overwrite ours and miss the C
 * library's inner calls. Here dlsym finds what it always did, a hook goes on to that very address,
 * and a slot that somebody else has taken is left to them.
 */
#ifndef VS_INTERPOSE_UNMAP_IMPORTS_H
#define VS_INTERPOSE_UNMAP_IMPORTS_H

#include <stdbool.h>
#include <stddef.h>

struct vs_import {
	const char *name;
	void *real, *hook;
	bool keeps_address; /* programs compare pointers to it, so only PLT slots may change */
};

/* Does nothing unless modules were loaded since the last call. Takes the loader's locks. */
void vs_redirect_imports(const struct vs_import *imports, size_t count);

#endif
