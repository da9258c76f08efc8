/* table FILE: parallel HDF5, with columns that take turns, and a chunked and compressed copy. */
#include "tests/mpi/jobs/job.h"

#include <hdf5/mpich/hdf5.h>

enum { ROWS = 300, COLUMNS = 40 };

static double values[ROWS][COLUMNS], again[ROWS][COLUMNS];

static void write_and_read(hid_t file, const char *name, hid_t layout, H5FD_mpio_xfer_t mode)
{
	hsize_t ranks = (hsize_t)size_of(WORLD), own[] = { ROWS, COLUMNS };
	hid_t whole = H5Screate_simple(2, (hsize_t[]){ ROWS, COLUMNS * ranks }, NULL);
	hid_t part = H5Screate_simple(2, own, NULL), transfer = H5Pcreate(H5P_DATASET_XFER);
	hid_t dataset =
		H5Dcreate(file, name, H5T_NATIVE_DOUBLE, whole, H5P_DEFAULT, layout, H5P_DEFAULT);

	H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){ 0, (hsize_t)rank_in(WORLD) },
			    (hsize_t[]){ 1, ranks }, own, NULL);
	H5Pset_dxpl_mpio(transfer, mode);
	CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, part, whole, transfer, values) >= 0);
	memset(again, 0, sizeof(again));
	CHECK(H5Dread(dataset, H5T_NATIVE_DOUBLE, part, whole, transfer, again) >= 0);
	CHECK(again[ROWS - 1][COLUMNS - 1] == values[ROWS - 1][COLUMNS - 1]);
	H5Dclose(dataset);
}

int main(int argc, char **argv)
{
	hid_t access, chunked, file;

	MPI_Init(&argc, &argv);
	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			values[row][column] = rank_in(WORLD) + row * 0.5 + column * 1000;
	access = H5Pcreate(H5P_FILE_ACCESS);
	H5Pset_fapl_mpio(access, WORLD, MPI_INFO_NULL);
	file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
	CHECK(file >= 0);
	write_and_read(file, "together", H5P_DEFAULT, H5FD_MPIO_COLLECTIVE);
	write_and_read(file, "alone", H5P_DEFAULT, H5FD_MPIO_INDEPENDENT);
	chunked = H5Pcreate(H5P_DATASET_CREATE);
	H5Pset_chunk(chunked, 2, (hsize_t[]){ 64, 16 });
	H5Pset_deflate(chunked, 1);
	write_and_read(file, "compressed", chunked, H5FD_MPIO_COLLECTIVE);
	CHECK(H5Fclose(file) >= 0);
	return MPI_Finalize();
}
