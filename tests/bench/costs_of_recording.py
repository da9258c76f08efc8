"""The groups of `tracing` that record a job."""
import json
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

from measuring import netpipe, output_of, perftest

MPIRUN = "mpirun.openmpi --allow-run-as-root"
SOURCE = Path(__file__).resolve().parents[2]
STEADY_SECONDS = 8


def record(options: str = "") -> str:
    """The start of a command that records into `trace`."""
    shutil.rmtree("trace", ignore_errors=True)
    return f"verbscope record -o trace {options} --"


def coverage() -> tuple[int, int]:
    """The events in `trace`, and those that were lost or dropped."""
    done = subprocess.run(["verbscope", "diagnose", "--json", "trace"], stdout=subprocess.PIPE)
    counts = json.loads(done.stdout)["coverage"]
    return counts["events"], counts["events_lost"] + counts["events_before_ring"]


def figures_of(command: str) -> dict[str, float]:
    rows = (line.split(":") for line in output_of(*command.split()).splitlines())
    return {name: float(figure) for name, figure in rows}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(command: str) -> float:
    began = time.monotonic()
    output_of(*command.split())
    return time.monotonic() - began


def hooks() -> dict[str, float]:
    ns = figures_of(f"{record()} hook-costs")
    return {**{f"{name} (ns)": cost for name, cost in ns.items()},
            **{f"{name} / bare": ns[name] / ns["bare"]
               for name in ("record alone", "post", "completion", "listed post",
                            "listed completion", "empty poll")},
            **{f"{name}, two threads / one": ns[f"{name}, two threads"] / ns[name]
               for name in ("post", "completion")},
            "empty fi_cq_read / empty poll": ns["empty fi_cq_read"] / ns["empty poll"],
            "hooks, events missing": coverage()[1]}


def calls() -> dict[str, float]:
    if not Path("mpi-costs").exists():
        output_of("mpicc.openmpi", "-O2", "-D_GNU_SOURCE", f"-I{SOURCE}", "-o", "mpi-costs",
                  f"{SOURCE}/tests/bench/mpi_costs.c")
    job = f"{MPIRUN} -n 1 ./mpi-costs"
    plain, ns = figures_of(job), figures_of(f"{record()} {job}")
    return {"empty MPI_Testany (ns)": ns["empty MPI_Testany"],
            "empty MPI_Testany / bare": ns["empty MPI_Testany"] / ns["bare"],
            "fork (us)": plain["fork"] / 1000,
            "fork, recorded / plain": ns["fork"] / plain["fork"],
            "calls, events missing": coverage()[1]}


def latency() -> dict[str, float]:
    def ns(under: str, tool: str) -> float:
        return netpipe(8, 10_000, launcher=f"{under} {MPIRUN}", program=f"{tool} NPopenmpi") * 1e9

    shutil.rmtree("NPopenmpi_trace", ignore_errors=True)
    plain, theirs, ours = ns("", ""), ns("", "eztrace -t openmpi"), ns(record(), "")
    return {"NetPIPE (ns)": plain,
            "NetPIPE, added by EZTrace (ns)": theirs - plain,
            "NetPIPE, added by verbscope (ns)": ours - plain,
            "verbscope / EZTrace": (ours - plain) / (theirs - plain),
            "NetPIPE, events missing": coverage()[1]}


def ucx() -> dict[str, float]:
    def ns(under: str, tool: str) -> float:
        return netpipe(8, 10_000, launcher=f"env UCX_TLS=sm,self {under} mpiexec.mpich",
                       program=f"{tool} NPmpich2") * 1e9

    verbs = figures_of(f"{record()} hook-costs")["empty poll"]
    poll = figures_of(f"{record()} ucp-costs")["empty ucp_worker_progress"]
    shutil.rmtree("NPmpich2_trace", ignore_errors=True)
    plain, theirs, ours = ns("", ""), ns("", "eztrace -t mpich"), ns(record(), "")
    return {"empty ucp_worker_progress (ns)": poll,
            "empty ucp_worker_progress / empty poll of verbs": poll / verbs,
            "NetPIPE over UCX (ns)": plain,
            "NetPIPE over UCX, added by EZTrace (ns)": theirs - plain,
            "NetPIPE over UCX, added by verbscope (ns)": ours - plain,
            "over UCX, verbscope / EZTrace": (ours - plain) / (theirs - plain),
            "NetPIPE over UCX, events missing": coverage()[1]}


def python() -> dict[str, float]:
    job = f"{MPIRUN} -n 2 /usr/bin/python3 {SOURCE}/tests/bench/ping_pong.py"
    plain, ns = figures_of(job), figures_of(f"{record()} {job}")
    return {**{f"mpi4py, {name} (ns)": plain[name] for name in plain},
            **{f"mpi4py, {name}, added (ns)": ns[name] - plain[name] for name in plain},
            **{f"mpi4py, {name}, recorded / plain": ns[name] / plain[name] for name in plain},
            "mpi4py, events missing": coverage()[1]}


def attach() -> dict[str, float]:
    def attached(ranks: int) -> tuple[float, float]:
        shutil.rmtree("trace", ignore_errors=True)
        Path("stop").unlink(missing_ok=True)
        command = f"{MPIRUN} --oversubscribe -n {ranks} ./pauses".split()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            assert job.stdout and job.stdout.readline()
            began = time.monotonic()
            subprocess.run(["verbscope", "attach", "-o", "trace", str(job.pid)],
                           stdout=subprocess.DEVNULL)
            seconds = time.monotonic() - began
            Path("stop").touch()
            return seconds, float(job.stdout.readline())

    output_of("mpicc.openmpi", "-O2", "-g", "-o", "pauses", f"{SOURCE}/tests/bench/pauses.c")
    few, pause = attached(1)
    many, crowded_pause = attached(128)
    return {"attach to 1 rank (s)": few, "its longest pause (ms)": pause,
            "attach to 128 ranks (s)": many, "the longest pause of one (ms)": crowded_pause}


def plain_and_recorded(program: str) -> tuple[float, float]:
    job = f"{MPIRUN} -n 2 {program}"
    return seconds_of(job), seconds_of(f"{record()} {job}")


def application(name: str, program: str) -> dict[str, float]:
    """The whole command, and the same less a job that only starts and ends MPI."""
    Path("empty.c").write_text("#include <mpi.h>\n"
                               "int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }\n")
    output_of("mpicc.openmpi", "-o", "empty", "empty.c")
    empty, recorded_empty = plain_and_recorded("./empty")
    plain, recorded = plain_and_recorded(program)
    events, missing = coverage()
    return {f"{name} (s)": plain,
            f"{name}, added to start and end (s)": recorded_empty - empty,
            f"{name}, recorded / plain": (recorded - recorded_empty) / (plain - empty),
            f"{name}, the same with start and end": recorded / plain,
            f"{name}, events (millions)": events / 1e6,
            f"{name}, events missing": missing}


def lammps() -> dict[str, float]:
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    Path("in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 5000", melt))
    return application("LAMMPS", "lmp -in in.melt")


def hpcc() -> dict[str, float]:
    sample = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    sample = re.sub(r"\d+(?= +Ns\b)", "2000", sample)
    Path("hpccinf.txt").write_text(re.sub(r"\d+(?= +Ps\b)", "1", sample))
    return application("HPCC", "hpcc")


def start() -> dict[str, float]:
    return {"record -- true (s)": seconds_of(f"{record()} true")}


def crowd() -> dict[str, float]:
    launcher, job = "verbscope-mpirun --quiet --soft -n 320", "marathon exchange 1 well"
    shutil.rmtree("trace", ignore_errors=True)
    plain, recorded = seconds_of(f"{launcher} {job}"), seconds_of(f"{launcher} --trace trace {job}")
    return {"320 ranks (s)": plain,
            "320 ranks, recorded / plain": recorded / plain,
            "320 ranks, events missing": coverage()[1]}


def steady(rate: float) -> tuple[bool, float]:
    """Whether it kept the rate with no loss, and the cores that all but the job took meanwhile."""
    command = f"{record('--ring off')} steady-job {rate} {STEADY_SECONDS}"
    before = children_cpu()
    job = figures_of(command)
    cores = (children_cpu() - before - job["CPU"]) / STEADY_SECONDS
    return job["rate"] > 0.99 * rate and not coverage()[1], cores


def drainer() -> dict[str, float]:
    rows = {f"cores to record {rate:,} events a second": steady(rate)[1]
            for rate in (1_000, 100_000, 1_000_000)}
    rate = 0
    while steady(rate + 1_000_000)[0]:
        rate += 1_000_000
    return rows | {"--ring off, millions of events a second": rate / 1e6}


def size() -> dict[str, float]:
    rows: dict[str, float] = {}
    for program in ("ib_send_bw", "ib_write_bw"):
        perftest(program, 8, 50_000, under=record("--soft"))
        events, lost = coverage()
        traffic = sum(file.stat().st_size for file in Path("trace").rglob("traffic_*"))
        rows |= {f"{program}, bytes per event": traffic / events,
                 f"{program}, events missing": lost}
    return rows
