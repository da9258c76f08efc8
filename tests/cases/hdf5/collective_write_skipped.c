// A rank with nothing to write leaves out the collective write.
// ranks: 3
// expect: collective-mismatch 2
// on: mpich
// libs: -lhdf5_mpich
#include "table.h"

int main(void)
{
	hid_t dataset;

	start();
	open_table("skipped.h5");
	dataset = create_dataset("field");
	if (rank != 2)
		H5Dwrite(dataset, H5T_NATIVE_DOUBLE, row, whole, collective, values); /* CAUSE */
	H5Dclose(dataset);
	return finish();
}
