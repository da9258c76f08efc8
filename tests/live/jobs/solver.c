/* Only rank 0 asks for a norm, which then meets the others' dot product. */
#include <petscvec.h>

int main(int argc, char **argv)
{
	PetscScalar product;
	PetscReal norm;
	int rank;
	Vec x;

	PetscInitialize(&argc, &argv, NULL, NULL);
	MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
	VecCreateMPI(PETSC_COMM_WORLD, 4, PETSC_DETERMINE, &x);
	VecSetRandom(x, NULL);
	if (rank == 0)
		VecNorm(x, NORM_2, &norm); /* NORM */
	VecDot(x, x, &product);		   /* DOT */
	MPI_Barrier(PETSC_COMM_WORLD);
	VecDestroy(&x);
	return PetscFinalize();
}
