// A rank with nothing to write takes part with an empty selection.
// ranks: 3
// expect: healthy
// on: mpich
// libs: -lhdf5_mpich
#include "table.h"

int main(void)
{
	hid_t dataset;

	start();
	open_table("empty.h5");
	dataset = create_dataset("field");
	if (rank == 2) {
		H5Sselect_none(row);
		H5Sselect_none(whole);
	}
	H5Dwrite(dataset, H5T_NATIVE_DOUBLE, row, whole, collective, values);
	H5Dclose(dataset);
	return finish();
}
