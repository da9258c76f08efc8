/* Which name was meant by a word that is none. */
#ifndef VS_CLI_TYPOS_H
#define VS_CLI_TYPOS_H

#include <stddef.h>

/* Starts out zeroed. */
struct vs_guess {
	const char *name; /* NULL while none is near enough */
	size_t slips;
};

/* Keeps `name` if it is nearer to what was typed than those before it. */
void vs_consider(struct vs_guess *guess, const char *typed, const char *name);

#endif
