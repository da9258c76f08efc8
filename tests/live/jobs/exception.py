"""On 3 ranks: rank 1 raises, and its interpreter's exit then waits in MPI_Finalize."""
from mpi4py import MPI


def step(number: int) -> None:
    if MPI.COMM_WORLD.rank == 1 and number == 3:
        raise ValueError("bad input")  # RAISE
    MPI.COMM_WORLD.allreduce(number)  # WAIT


for each in range(5):
    step(each)
