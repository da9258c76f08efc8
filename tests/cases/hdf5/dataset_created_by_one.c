// Only rank 0 creates a dataset, though that is collective.
// ranks: 3
// expect: collective-mismatch 0
// on: mpich
// libs: -lhdf5_mpich
#include "table.h"

int main(void)
{
	start();
	open_table("created.h5");
	if (rank == 0)
		H5Dclose(create_dataset("summary"));
	return finish();
}
