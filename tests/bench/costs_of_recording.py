"""The groups of `tracing` that record a job."""
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

from measuring import netpipe, output_of, perftest

MPIRUN = "mpirun.openmpi --allow-run-as-root"
RING = "--ring 4M"


def record(options: str = "") -> str:
    """The start of a command that records into `trace`."""
    shutil.rmtree("trace", ignore_errors=True)
    return f"verbscope record -o trace {options} --"


def coverage() -> tuple[int, int]:
    """The events in `trace`, and those lost."""
    done = subprocess.run(["verbscope", "diagnose", "--json", "trace"], stdout=subprocess.PIPE)
    counts = json.loads(done.stdout)["coverage"]
    return counts["events"], counts["events_lost"]


def hook_costs(under: str) -> dict[str, float]:
    rows = (line.split(":") for line in output_of(*under.split(), "hook-costs").splitlines())
    return {name: float(ns) for name, ns in rows}


def hooks() -> dict[str, float]:
    preload = Path(str(shutil.which("verbscope"))).parents[1] / "lib/verbscope"
    idle = hook_costs(f"env LD_PRELOAD={preload}/libverbscope-preload.so")
    ns = hook_costs(record())
    return {"no session, post (ns)": idle["post"],
            "no session, poll (ns)": idle["completion"],
            **{f"{name} (ns)": cost for name, cost in ns.items()},
            **{f"{prefix}{name} / bare": ns[prefix + name] / ns[f"bare {name}"]
               for prefix in ("", "listed ") for name in ("post", "completion")},
            "hooks, events lost": coverage()[1]}


def latency() -> dict[str, float]:
    def ns(under: str, tool: str) -> float:
        return netpipe(8, 10_000, launcher=f"{under} {MPIRUN}", program=f"{tool} NPopenmpi") * 1e9

    shutil.rmtree("NPopenmpi_trace", ignore_errors=True)
    plain, theirs, ours = ns("", ""), ns("", "eztrace -t openmpi"), ns(record(), "")
    return {"NetPIPE (ns)": plain,
            "NetPIPE, added by EZTrace (ns)": theirs - plain,
            "NetPIPE, added by verbscope (ns)": ours - plain,
            "verbscope / EZTrace": (ours - plain) / (theirs - plain),
            "NetPIPE, events lost": coverage()[1]}


def seconds_of_job(under: str, program: str) -> float:
    """Timed inside the recorder, whose own start and end are another row."""
    output_of(*under.split(), "bash", "-c",
              f"TIMEFORMAT=%3R; {{ time {MPIRUN} -n 2 {program} >log 2>&1; }} 2>seconds")
    return float(Path("seconds").read_text().replace(",", "."))


def application(name: str, program: str) -> dict[str, float]:
    """Start-up is the time of a job that only begins and ends MPI."""
    def seconds(is_recorded: bool) -> float:
        start_up, whole = (seconds_of_job(record(RING) if is_recorded else "", each)
                           for each in ("lmp -in /dev/null", program))
        return whole - start_up

    plain, recorded = seconds(False), seconds(True)
    return {f"{name} (s)": plain,
            f"{name}, recorded (s)": recorded,
            f"{name}, recorded / plain": recorded / plain,
            f"{name}, events lost": coverage()[1]}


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
    command, began = record(), time.monotonic()
    output_of(*command.split(), "true")
    return {"record -- true (s)": time.monotonic() - began}


def size() -> dict[str, float]:
    rows: dict[str, float] = {}
    for program in ("ib_send_bw", "ib_write_bw"):
        perftest(program, 8, 50_000, under=record("--soft"))
        events, lost = coverage()
        traffic = sum(file.stat().st_size for file in Path("trace").rglob("traffic_*"))
        rows |= {f"{program}, bytes per event": traffic / events, f"{program}, events lost": lost}
    return rows
