#include "cli/typos.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define MAX_LENGTH 32
#define SHORTEST_ABBREVIATION 3
#define LETTERS_PER_SLIP 3

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* A slip is a letter that is wrong, missing or extra, or two that have changed places. */
static size_t count_slips(const char *a, size_t rows, const char *b, size_t columns)
{
	size_t slips[MAX_LENGTH + 1][MAX_LENGTH + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t k = 0; k <= columns; k++) {
			size_t least = i + k;

			if (i && k)
				least = MIN(MIN(slips[i - 1][k], slips[i][k - 1]) + 1,
					    slips[i - 1][k - 1] + !same(a[i - 1], b[k - 1]));
			if (i > 1 && k > 1 && same(a[i - 1], b[k - 2]) && same(a[i - 2], b[k - 1]))
				least = MIN(least, slips[i - 2][k - 2] + 1);
			slips[i][k] = least;
		}
	}
	return slips[rows][columns];
}

void vs_consider(struct vs_guess *guess, const char *typed, const char *name)
{
	size_t length = strlen(typed), full = strlen(name), slips;

	if (length > MAX_LENGTH || full > MAX_LENGTH)
		return;
	slips = count_slips(typed, length, name, full);
	/* "diag" and "recording". */
	if (MIN(length, full) >= SHORTEST_ABBREVIATION &&
	    !strncasecmp(typed, name, MIN(length, full)))
		slips = MIN(slips, 1);
	if (slips <= full / LETTERS_PER_SLIP && (!guess->name || slips < guess->slips))
		*guess = (struct vs_guess){ name, slips };
}
