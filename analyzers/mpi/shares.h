/* What the members of a collective give each other, and whether its types agree. */
#ifndef VS_ANALYZERS_MPI_SHARES_H
#define VS_ANALYZERS_MPI_SHARES_H

#include "replay/layers/mpi/mpi.h"

/* Whether its arguments count. */
static inline bool vs_votes(const struct vs_part *part)
{
	return part->at.process && !part->invalid;
}

/* The rest is for collectives whose members called one function, of this `variety`. */

/* Whether both give one size for what `from` sends to `to`, and different signatures. */
bool vs_pair_differs(const struct vs_collective *collective, enum vs_mpi_variety variety, int from,
		     int to, struct vs_difference *difference);
/* Cheap unless the members' types are unlike. */
bool vs_any_pair_differs(const struct vs_collective *collective, enum vs_mpi_variety variety);

/*
 * In a collective with one size: for each member, the number of the party whose signature it gave,
 * or -1 if it gave none. free() them.
 */
int *vs_type_parties(const struct vs_collective *collective);
/* The type by which a member belongs to its party, and how many elements it gave. */
struct vs_data vs_party_data(const struct vs_part *part);

#endif
