/* PETSc solves Poisson's equation on a line, saves the answer through MPI-IO, and prints it. */
#include <petscksp.h>

enum { POINTS = 400 };

int main(int argc, char **argv)
{
	PetscInt first, end, steps;
	PetscViewer file;
	PetscReal norm;
	Vec load, answer;
	KSP solver;
	Mat matrix;

	PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
	PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, POINTS, POINTS, 3,
			       NULL, 2, NULL, &matrix));
	PetscCall(MatGetOwnershipRange(matrix, &first, &end));
	for (PetscInt row = first; row < end; row++)
		for (PetscInt column = PetscMax(row - 1, 0); column < PetscMin(row + 2, POINTS);
		     column++)
			MatSetValue(matrix, row, column, row == column ? 2 : -1, INSERT_VALUES);
	MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY);
	MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
	MatCreateVecs(matrix, &answer, &load);
	VecSet(load, 1);
	KSPCreate(PETSC_COMM_WORLD, &solver);
	KSPSetOperators(solver, matrix, matrix);
	KSPSetFromOptions(solver);
	PetscCall(KSPSolve(solver, load, answer));
	KSPGetIterationNumber(solver, &steps);
	PetscViewerBinaryOpen(PETSC_COMM_WORLD, "answer", FILE_MODE_WRITE, &file);
	PetscCall(VecView(answer, file));
	PetscViewerDestroy(&file);
	PetscViewerBinaryOpen(PETSC_COMM_WORLD, "answer", FILE_MODE_READ, &file);
	PetscCall(VecLoad(load, file));
	PetscViewerDestroy(&file);
	VecNorm(load, NORM_2, &norm);
	PetscPrintf(PETSC_COMM_WORLD, "%d steps, norm %.8g\n", (int)steps, (double)norm);
	KSPDestroy(&solver);
	VecDestroy(&load);
	VecDestroy(&answer);
	MatDestroy(&matrix);
	return PetscFinalize();
}
