"""mpi4py's one-sided and I/O calls. Rank 0 prints what each rank got."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
following = (rank + 1) % size

cells = array("q", [rank] * 4)
window = MPI.Win.Create(cells, cells.itemsize, comm=world)
got, old, sent, one = array("q", [0]), array("q", [0]), array("q", [10 * rank]), array("q", [1])
window.Fence()
window.Put(sent, following, 0)
window.Get(got, following, 1)
window.Accumulate(sent, 0, 2, MPI.SUM)
window.Fence(MPI.MODE_NOSUCCEED)
window.Lock(following)
window.Fetch_and_op(one, old, following, 3)
window.Unlock(following)
window.Free()

file = MPI.File.Open(world, "cells", MPI.MODE_CREATE | MPI.MODE_RDWR | MPI.MODE_DELETE_ON_CLOSE)
turns = MPI.INT64_T.Create_vector(len(cells), 1, size).Commit()
file.Set_view(8 * rank, MPI.INT64_T, turns)
file.Iwrite_all(cells).Wait()
file.Sync()
file.Set_view(0, MPI.INT64_T, MPI.INT64_T)
read = array("q", [0] * len(cells))
file.Read_ordered(read)
file.Close()
turns.Free()

results = world.gather((got[0], old[0], list(cells), list(read)))
if not rank:
    print(results)
