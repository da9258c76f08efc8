#include "replay/layers/mpi/windows.h"

struct vs_rma *vs_rma_get(struct vs_rma *access)
{
	return access;
}
void vs_rma_put(struct vs_rma *access)
{
}
void vs_window_free(struct vs_rma_window *window)
{
}
void vs_rma_request_done(struct vs_rma *access, const struct vs_mark *in)
{
}
