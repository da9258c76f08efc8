"""What the benchmarks share. They print medians and ranges, and judge nothing."""
import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

MIB = 1 << 20
Measure = Callable[[], dict[str, float]]


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def netpipe(size: int, repeats: int, *options: str, launcher: str = "mpiexec.mpich",
            program: str = "NPmpich2") -> float:
    """Seconds for one message, one way."""
    output_of(*launcher.split(), "-bind-to", "core", "-n", "2", *program.split(), "-l", str(size),
              "-u", str(size), "-p", "0", "-n", str(repeats), "-o", "np.out", *options)
    mebibits_per_second = float(Path("np.out").read_text().split()[1])
    return size * 8 / (mebibits_per_second * MIB)


def perftest(program: str, size: int, repeats: int, under: str = "verbscope soft") -> list[float]:
    """The row of figures. The ends are bound to cores, as MPICH's ranks are."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        line = f"{program} -F -s {size} -n {repeats} -p {probe.getsockname()[1]}"
    first, second = sorted(os.sched_getaffinity(0))[:2]
    text = output_of(*under.split(), "soft-pair", f"taskset -c {first} {line} >/dev/null",
                     f"taskset -c {second} {line} 127.0.0.1")
    row = next(row for row in map(str.split, text.splitlines()) if row[:1] == [str(size)])
    return [float(figure) for figure in row]


def print_runs(measure: Measure, count: int) -> None:
    runs = [measure() for _ in range(count)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:48}{median(values):10.2f}   ({min(values):.2f} to {max(values):.2f})",
              flush=True)


def main(about: str, *groups: tuple[Measure, str]) -> None:
    """Each group is a function, and the programs that it needs."""
    names = [measure.__name__ for measure, _ in groups]
    parser = argparse.ArgumentParser(description=about,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", action="append", choices=names)
    parser.add_argument("build", type=Path)
    args = parser.parse_args()
    build = args.build.resolve()
    os.environ["PATH"] = f"{build}/bin:{build}/programs:{os.environ['PATH']}"
    chosen = [group for group in groups if group[0].__name__ in (args.only or names)]
    if missing := {name for _, needs in chosen for name in needs.split() if not shutil.which(name)}:
        parser.error(f"cannot find {', '.join(sorted(missing))}")
    if args.runs < 1 or len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs at least one run, and two cores")
    for measure, _ in chosen:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            print_runs(measure, args.runs)
            os.chdir(build)
