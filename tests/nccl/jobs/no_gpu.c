/* Calls that a real NCCL refuses where there is no GPU. It prints what each returned. */
#include "tests/nccl/mock/nccl.h"

#include <stdio.h>

#define SHOW(call) printf(#call ": %d\n", call)

int main(void)
{
	ncclUniqueId id = { "" };
	ncclComm_t comm = NULL;

	SHOW(ncclCommInitRank(&comm, 1, id, 0));
	SHOW(ncclAllReduce(NULL, NULL, 1, ncclFloat32, ncclSum, comm, NULL));
	SHOW(ncclBcast(NULL, 1, ncclFloat32, 0, comm, NULL));
	SHOW(ncclGroupStart());
	SHOW(ncclSend(NULL, 1, ncclFloat32, 0, comm, NULL));
	SHOW(ncclGroupEnd());
	SHOW(ncclCommDestroy(comm));
	return 0;
}
