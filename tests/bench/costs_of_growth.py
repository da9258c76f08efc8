"""The group of `tracing` that diagnoses real recordings of N objects or requests, and of 10 N."""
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


def cost_of(trace: str) -> tuple[float, float]:
    """Seconds of the processor, and KiB."""
    done = subprocess.run(["time", "-q", "-f", "%U %S %M", "-o", "cost", "verbscope", "diagnose",
                           trace], capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(done.stderr)
    user, system, kibibytes = map(float, Path("cost").read_text().split())
    return user + system, kibibytes


def growth() -> dict[str, float]:
    figures: dict[str, float] = {}
    for shape, (_, count) in SHAPES.items():
        few, many = (cost_of(recorded(os.getcwd(), shape, n)) for n in (count, 10 * count))
        figures |= {f"{10 * count:,} {shape} (s)": many[0],
                    f"{shape}, tenfold: time": many[0] / few[0],
                    f"{shape}, tenfold: memory": many[1] / few[1]}
    return figures
