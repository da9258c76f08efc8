"""Under torchrun, on 2 ranks, with no MPI and no verbs: rank 1 falls asleep."""
import time

import torch  # type: ignore[import]
import torch.distributed as dist  # type: ignore[import]

dist.init_process_group("gloo")
ones = torch.ones(4)
dist.all_reduce(ones)
if dist.get_rank() == 1:
    time.sleep(600)  # SLEEP
dist.all_reduce(ones)  # WAIT
