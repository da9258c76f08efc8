/* The collectives that went wrong, for the files behind the analyzer of collective-mismatch. */
#ifndef VS_ANALYZERS_MPI_SUSPECTS_H
#define VS_ANALYZERS_MPI_SUSPECTS_H

#include "analyzers/mpi/calls.h"
#include "analyzers/mpi/mismatch.h"

#define VS_MAX_CITED_PER_SIDE 3

/* A collective that its members disagree about, or that some never entered. */
struct vs_suspect {
	struct vs_collective *collective;
	enum vs_dispute dispute;
	bool explained;
	const struct vs_mark
		*first; /* its earliest call, once vs_find_crossing() has looked; or NULL */
};

void vs_cite_part(struct vs_node *finding, const struct vs_collective *collective, int member);
void vs_cite_side(struct vs_node *finding, const struct vs_collective *collective,
		  const struct vs_processes *side);

/* disputes.c */
void vs_report_dispute(struct vs_graph *graph, const struct vs_collective *collective);

/* absences.c: whether the members that `lacking` misses are in `other` instead, or have left. */
void vs_find_crossing(struct vs_graph *graph, struct vs_suspect *lacking, struct vs_suspect *other);
void vs_find_skipped(struct vs_graph *graph, const struct vs_collective *collective);

#endif
