// It asks what MPI allows at any time, probes for a file, and shares no buffer that it may not.
// ranks: 2
// on: mpich openmpi mpich-soft openmpi-soft bundled
// expect: healthy
#include "job.h"

int main(void)
{
	int flag, cells[8] = { 0 }, counts[] = { 1, 1 }, backwards[] = { 0, -1 };
	MPI_Datatype every_other, refused;
	MPI_File file;

	MPI_Initialized(&flag);
	start();
	MPI_File_delete("missing/out.dat", MPI_INFO_NULL);
	if (!MPI_File_open(WORLD, "missing/restart.dat", MPI_MODE_RDONLY, MPI_INFO_NULL, &file))
		return 1;
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	if (!MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &refused))
		return 1;

	MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
	MPI_Type_commit(&every_other);
	MPI_Sendrecv(cells, 1, every_other, right, 0, cells + 1, 1, every_other, left, 0, WORLD,
		     IGNORE);
	MPI_Sendrecv_replace(cells, 8, MPI_INT, right, 0, left, 0, WORLD, IGNORE);
	MPI_Allreduce(MPI_IN_PLACE, cells, 8, MPI_INT, MPI_SUM, WORLD);
	MPI_Reduce(rank ? cells : MPI_IN_PLACE, cells, 8, MPI_INT, MPI_SUM, 0, WORLD);
	MPI_Gatherv(&rank, 1, MPI_INT, cells + 4, counts, backwards, MPI_INT, 0, WORLD);
	MPI_Finalize();
	MPI_Finalized(&flag);
	return !flag;
}
