"""The groups of `tracing` that read large traces, which are made once and stay in the cache."""
import functools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from measuring import MIB, output_of

MILLION = 1_000_000
HYDRA = ["env", "UCX_TLS=sm,self", "mpiexec.mpich"]


class Cost(NamedTuple):
    seconds: float
    mebibytes: list[float]  # of each process that reads, the largest first
    output: str


@functools.cache
def forged(folder: str, ranks: int, hosts: int, events: int, ending: str = "well") -> str:
    shutil.rmtree("model", ignore_errors=True)
    output_of("verbscope", "record", "-o", "model", "--", "true")
    trace = f"{folder}/{ranks}-{hosts}-{events}-{ending}"
    output_of("forged-job", str(next(Path("model").rglob("metadata"))), trace, str(ranks),
              str(hosts), str(events), ending)
    os.sync()
    return trace


@functools.cache
def recorded(folder: str) -> str:
    output_of("verbscope", "record", "-o", f"{folder}/netpipe", "--lossless", "--", *HYDRA, "-n",
              "2", "NPmpich2", "-l", "8", "-u", "8", "-p", "0", "-n", "100000", "-o", "np.out")
    return f"{folder}/netpipe"


def note_memory(pid: str, peaks: dict[str, float]) -> None:
    """Without mapped files, which the kernel can drop."""
    try:
        status = dict(line.split(":\t") for line in Path(f"/proc/{pid}/status").open())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (OSError, ValueError):
        return
    if status["Name"].strip() == "verbscope" and "RssAnon" in status:
        peaks[pid] = max(peaks.get(pid, 0), int(status["RssAnon"].split()[0]) / 1024)
    for child in children:
        note_memory(child, peaks)


def cost_of(*command: str) -> Cost:
    peaks: dict[str, float] = {}
    began = time.monotonic()
    with open("output", "w") as output:
        child = subprocess.Popen(["prlimit", "--nofile=1024", *command], stdout=output,
                                 stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        while True:
            try:
                errors = child.communicate(timeout=0.05)[1]
                break
            except subprocess.TimeoutExpired:
                note_memory(str(child.pid), peaks)
    seconds = time.monotonic() - began
    if child.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed:\n{errors}")
    return Cost(seconds, sorted(peaks.values(), reverse=True) or [0], Path("output").read_text())


def diagnose(trace: str, *options: str, under: tuple[str, ...] = ()) -> tuple[Cost, Any]:
    cost = cost_of(*under, "verbscope", "diagnose", "--json", *options, trace)
    verdict = json.loads(cost.output)
    if verdict["coverage"]["events_lost"]:
        raise SystemExit(f"{trace} has lost events")
    return cost, verdict


def judge_sound(trace: str, *options: str, under: tuple[str, ...] = ()) -> tuple[Cost, int]:
    """With its number of events."""
    cost, verdict = diagnose(trace, *options, under=under)
    if verdict["outcome"] != "healthy":
        raise SystemExit(f"a sound job got the verdict\n{cost.output[:4000]}")
    return cost, verdict["coverage"]["events"]


def decode(trace: str) -> float:
    return cost_of("babeltrace2", trace, "-c", "sink.utils.dummy").seconds


def report(name: str, trace: str, diagnosis_took: float) -> dict[str, float]:
    seconds = cost_of("verbscope", "report", "-o", "page.html", trace).seconds
    return {f"{name}, report / diagnose": seconds / diagnosis_took,
            f"{name}, the page (MiB)": Path("page.html").stat().st_size / MIB}


def diagnosis() -> dict[str, float]:
    figures: dict[str, float] = {}
    for name, trace in (("forged", forged(os.getcwd(), 4, 1, 10 * MILLION)),
                        ("NetPIPE", recorded(os.getcwd()))):
        ours, events = judge_sound(trace)
        figures |= {f"{name}, million events": events / MILLION,
                    f"{name}, diagnose (s)": ours.seconds,
                    f"{name}, diagnose (MiB)": ours.mebibytes[0],
                    f"{name}, diagnose / babeltrace2": ours.seconds / decode(trace)}
        figures |= report(name, trace, ours.seconds)
    return figures


def length() -> dict[str, float]:
    short, _ = judge_sound(forged(os.getcwd(), 4, 1, 10 * MILLION))
    trace = forged(os.getcwd(), 4, 1, 100 * MILLION)
    (long, _), (quick, _) = judge_sound(trace), judge_sound(trace, "--quick")
    return {"100 million events (s)": long.seconds,
            "100 million / 10 million, time": long.seconds / short.seconds,
            "100 million / 10 million, memory": long.mebibytes[0] / short.mebibytes[0],
            "--quick / whole, in percent": 100 * quick.seconds / long.seconds}


def width() -> dict[str, float]:
    few, few_events = judge_sound(forged(os.getcwd(), 4, 4, 10 * MILLION))
    trace = forged(os.getcwd(), 4096, 64, 10 * MILLION)
    many, events = judge_sound(trace)
    return {"4 ranks on 4 hosts (ns per event)": 1e9 * few.seconds / few_events,
            "4,096 ranks on 64 hosts (ns per event)": 1e9 * many.seconds / events,
            "4,096 ranks on 64 hosts (MiB)": many.mebibytes[0],
            "4,096 ranks / 4 ranks": many.seconds / events / (few.seconds / few_events),
            **report("4,096 ranks", trace, many.seconds)}


def judge_cluster(events: int, ending: str, guilty: list[int]) -> tuple[str, Cost, int]:
    trace = forged(os.getcwd(), 100_000, 782, events, ending)
    cost, verdict = diagnose(trace)
    if [finding["ranks"] for finding in verdict["findings"]] != [guilty]:
        raise SystemExit(f"{ending} got the verdict\n{cost.output[:4000]}")
    return trace, cost, verdict["coverage"]["events"]


def cluster() -> dict[str, float]:
    """babeltrace2 decodes a tenth as many events, and its time is scaled up."""
    few = forged(os.getcwd(), 4, 1, 10 * MILLION)
    _, ours, events = judge_cluster(96 * MILLION, "cycle", [16_666, 50_000, 83_333])
    return {"100,000 ranks, million events": events / MILLION,
            "100,000 ranks (s)": ours.seconds,
            "100,000 ranks (MiB)": ours.mebibytes[0],
            "100,000 ranks / babeltrace2": ours.seconds / (decode(few) * events / 10 / MILLION)}


def faults() -> dict[str, float]:
    _, root, _ = judge_cluster(MILLION, "root", [50_000])
    trace, misconnected, events = judge_cluster(MILLION, "misconnected", [50_000])
    return {"100,000 ranks, million events": events / MILLION,
            "a wrong root (s)": root.seconds,
            "a misconnected QP (s)": misconnected.seconds,
            "a misconnected QP (MiB)": misconnected.mebibytes[0],
            **report("100,000 ranks", trace, misconnected.seconds)}


def processes() -> dict[str, float]:
    trace = forged(os.getcwd(), 256, 16, 10 * MILLION)
    one, _ = judge_sound(trace, under=("taskset", "-c", str(min(os.sched_getaffinity(0)))))
    two, _ = judge_sound(trace, under=(*HYDRA, "-bind-to", "hwthread", "-n", "2"))
    return {"one process on one core (s)": one.seconds,
            "one process on one core (MiB)": one.mebibytes[0],
            "two processes / one, time": two.seconds / one.seconds,
            "the larger of two / one, memory": two.mebibytes[0] / one.mebibytes[0],
            "the smaller of two / one, memory": two.mebibytes[-1] / one.mebibytes[0]}
