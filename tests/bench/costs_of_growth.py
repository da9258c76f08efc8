"""The group of `tracing` that diagnoses N objects, requests, ranks or hosts, and then 10 N."""
import functools
import os
import subprocess
from pathlib import Path

from measuring import output_of

SOURCES = Path(__file__).resolve().parent / "growth"
VERBS = ["--soft", "--ring", "off", "--", "./objects"]
MPI = ["--hang-timeout", "2", "--skip", "ucx", "--", "mpiexec.mpich", "-n", "2", "./requests"]
SHAPES = {"QPs that come and go": (["--ring", "1M", "--soft", "--", "./objects", "qps"], 2_000),
          "unmapped regions": ([*VERBS, "unmaps"], 3_000),
          "unmatched messages": ([*MPI, "wrong-tag"], 3_000),
          "open receives": ([*MPI, "unanswered"], 6_000)}
# The fewer ranks and hosts, and forged-job's ending. With the hosts, the ranks grow too.
JOBS = {"ranks, three in a cycle": (4_000, 2, "cycle"),
        "ranks, all with a wrong tag": (4_000, 2, "tags"),
        "ranks, all in a wildcard": (4_000, 2, "wildcards"),
        "ranks, one killed": (4_000, 2, "killed"),
        "hosts, one QP misconnected": (320, 80, "misconnected")}
EVENTS_PER_RANK = 20


@functools.cache
def recorded(folder: str, shape: str, count: int) -> str:
    if not Path("objects").exists():
        output_of("cc", "-g", f"-I{SOURCES.parents[2]}", str(SOURCES / "objects.c"),
                  "-o", "objects", "-libverbs", "-lrdmacm")
        output_of("mpicc.mpich", "-g", str(SOURCES / "requests.c"), "-o", "requests")
    trace = f"{folder}/{shape}-{count}"
    subprocess.run(["verbscope", "record", "-o", trace, *SHAPES[shape][0], str(count)],
                   capture_output=True, env=os.environ | {"VERBSCOPE_VERDICT": "off"})
    return trace


@functools.cache
def forged(folder: str, shape: str, factor: int) -> str:
    ranks, hosts, ending = JOBS[shape]
    if not Path("model").exists():
        output_of("verbscope", "record", "-o", "model", "--", "true")
    trace = f"{folder}/{shape}-{factor}"
    output_of("forged-job", str(next(Path("model").rglob("metadata"))), trace, str(factor * ranks),
              str(factor * hosts if shape.startswith("hosts") else hosts),
              str(factor * ranks * EVENTS_PER_RANK), ending)
    return trace


def cost_of(trace: str) -> tuple[float, float]:
    """Seconds of the processor, and KiB."""
    done = subprocess.run(["time", "-q", "-f", "%U %S %M", "-o", "cost", "verbscope", "diagnose",
                           trace], capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(done.stderr)
    user, system, kibibytes = map(float, Path("cost").read_text().split())
    return user + system, kibibytes


def tenfold(shape: str, count: int, small: str, large: str) -> dict[str, float]:
    few, many = cost_of(small), cost_of(large)
    return {f"{10 * count:,} {shape} (s)": many[0],
            f"{shape}, tenfold: time": many[0] / few[0],
            f"{shape}, tenfold: memory": many[1] / few[1]}


def growth() -> dict[str, float]:
    figures: dict[str, float] = {}
    here = os.getcwd()
    for shape, (_, count) in SHAPES.items():
        figures |= tenfold(shape, count, recorded(here, shape, count),
                           recorded(here, shape, 10 * count))
    for shape, (ranks, hosts, _) in JOBS.items():
        figures |= tenfold(shape, hosts if shape.startswith("hosts") else ranks,
                           forged(here, shape, 1), forged(here, shape, 10))
    return figures
