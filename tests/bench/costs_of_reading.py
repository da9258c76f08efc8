"""The groups of `tracing` that read forged traces, which are made once and stay in the cache."""
import functools
import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from measuring import output_of

MILLION = 1_000_000


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    output: str


@functools.cache
def forged(folder: str, ranks: int, hosts: int, events: int) -> str:
    shutil.rmtree("model", ignore_errors=True)
    output_of("verbscope", "record", "-o", "model", "--", "true")
    trace = f"{folder}/{ranks}-{hosts}-{events}"
    output_of("forged-job", str(next(Path("model").rglob("metadata"))), trace, str(ranks),
              str(hosts), str(events), "well")
    os.sync()
    return trace


def cost_of(*command: str) -> Cost:
    output = output_of("prlimit", "--nofile=1024", "time", "-f", "%e %M", "-o", "cost", *command)
    seconds, kibibytes = map(float, Path("cost").read_text().split())
    return Cost(seconds, kibibytes / 1024, output)


def diagnose(ranks: int, hosts: int, events: int) -> Cost:
    """The time is scaled to the number of events that was asked for."""
    cost = cost_of("verbscope", "diagnose", "--json", forged(os.getcwd(), ranks, hosts, events))
    verdict = json.loads(cost.output)
    counts = verdict["coverage"]
    if (verdict["outcome"], counts["ranks"], counts["events_lost"]) != ("healthy", ranks, 0):
        raise SystemExit(f"a sound job of {ranks} ranks got the verdict\n{cost.output}")
    return cost._replace(seconds=cost.seconds * events / counts["events"])


def diagnosis() -> dict[str, float]:
    ours = diagnose(4, 1, 10 * MILLION)
    theirs = cost_of("babeltrace2", forged(os.getcwd(), 4, 1, 10 * MILLION),
                     "-c", "sink.utils.dummy")
    return {"10 million events, babeltrace2 (s)": theirs.seconds,
            "10 million events, diagnose (s)": ours.seconds,
            "10 million events, diagnose (MiB)": ours.mebibytes,
            "diagnose / babeltrace2": ours.seconds / theirs.seconds}


def scale() -> dict[str, float]:
    small, long = diagnose(4, 1, 10 * MILLION), diagnose(4, 1, 100 * MILLION)
    few, crowd = diagnose(4, 4, 10 * MILLION), diagnose(4096, 64, 100 * MILLION)
    return {"100 million events (s)": long.seconds,
            "100 million events (MiB)": long.mebibytes,
            "100 million / 10 million, time": long.seconds / small.seconds,
            "100 million / 10 million, memory": long.mebibytes / small.mebibytes,
            "4 ranks on 4 hosts (ns per event)": few.seconds * 100,
            "4,096 ranks on 64 hosts (ns per event)": crowd.seconds * 10,
            "4,096 ranks on 64 hosts (MiB)": crowd.mebibytes,
            "4,096 ranks / 4 ranks": crowd.seconds / 10 / few.seconds}
