"""On 3 ranks: rank 1 is stuck before it imports mpi4py, as on a dead mount."""
import importlib
import os
import time

if os.environ.get("PMI_RANK", os.environ.get("PMIX_RANK")) == "1":
    time.sleep(600)  # SLEEP
importlib.import_module("mpi4py.MPI").COMM_WORLD.barrier()  # WAIT
