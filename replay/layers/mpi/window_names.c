/* Accesses and epochs in words. */
#include "replay/layers/mpi/names.h"

const char *vs_rma_details(struct vs_pool *pool, const struct vs_rma *access)
{
	return "on an unknown window";
}
