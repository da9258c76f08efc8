/* An MPI library that has next to nothing. */
int PMPI_Init(int *argc, char ***argv)
{
	return 0;
}

int MPI_Init(int *argc, char ***argv)
{
	return 0;
}
