/* What the HDF5 cases share: a file with one dataset, which has a row for each rank. */
#ifndef TABLE_H
#define TABLE_H

#include "../mpi/job.h"

#include <hdf5/mpich/hdf5.h>

enum { COLUMNS = 64 };

static hid_t file, whole, row, collective;
static double values[COLUMNS];

static inline void open_table(const char *name)
{
	hid_t by_mpi = H5Pcreate(H5P_FILE_ACCESS);

	H5Pset_fapl_mpio(by_mpi, WORLD, MPI_INFO_NULL);
	file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, by_mpi);
	H5Pclose(by_mpi);
	whole = H5Screate_simple(2, (hsize_t[]){ (hsize_t)size, COLUMNS }, NULL);
	row = H5Screate_simple(1, (hsize_t[]){ COLUMNS }, NULL);
	H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){ (hsize_t)rank, 0 }, NULL,
			    (hsize_t[]){ 1, COLUMNS }, NULL);
	collective = H5Pcreate(H5P_DATASET_XFER);
	H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE);
}

static inline hid_t create_dataset(const char *name)
{
	return H5Dcreate(file, name, H5T_NATIVE_DOUBLE, whole, H5P_DEFAULT, H5P_DEFAULT,
			 H5P_DEFAULT);
}

static inline int finish(void)
{
	H5Fclose(file);
	return MPI_Finalize();
}

#endif
