"""On two ranks: the nanoseconds of one small message of mpi4py, as a buffer and as an object."""
import importlib
import time
from collections.abc import Callable
from statistics import median

LAPS = 2000
world = importlib.import_module("mpi4py.MPI").COMM_WORLD
peer = 1 - world.rank
data = bytearray(8)


def measure(name: str, send: Callable[[], object], receive: Callable[[], object]) -> None:
    first, second = (receive, send) if world.rank else (send, receive)
    bursts = []
    for _ in range(15):
        began = time.perf_counter_ns()
        for _ in range(LAPS):
            first()
            second()
        bursts.append((time.perf_counter_ns() - began) / LAPS / 2)
    if not world.rank:
        print(f"{name}: {median(bursts)}")


measure("buffers", lambda: world.Send(data, peer), lambda: world.Recv(data, peer))
measure("objects", lambda: world.send(peer, peer), lambda: world.recv(None, peer))
