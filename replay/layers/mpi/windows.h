/* One-sided communication: what each member of a window exposes, its epochs, and its accesses. */
#ifndef VS_REPLAY_LAYERS_MPI_WINDOWS_H
#define VS_REPLAY_LAYERS_MPI_WINDOWS_H

#include "replay/layers/mpi/op.h"

/* A put, get or atomic operation. It counts its references. */
struct vs_rma {
	unsigned refs;
	struct vs_mark at;
	struct vs_comm *comm;	       /* the window */
	int origin, target;	       /* members */
	struct vs_data sent, received; /* at the origin */
};

struct vs_rma *vs_rma_get(struct vs_rma *access);
void vs_rma_put(struct vs_rma *access);

void vs_window_free(struct vs_rma_window *window);
/* The request of a one-sided call is done. */
void vs_rma_request_done(struct vs_rma *access, const struct vs_mark *in);

#endif
