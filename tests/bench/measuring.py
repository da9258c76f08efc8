"""What the benchmarks share. They print medians and ranges, and judge nothing."""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

MIB = 1 << 20


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def netpipe(size: int, repeats: int, *options: str, launcher: str = "mpiexec.mpich") -> float:
    """Seconds for one message, one way."""
    output_of(*launcher.split(), "-bind-to", "core", "-n", "2", "NPmpich2", "-l", str(size),
              "-u", str(size), "-p", "0", "-n", str(repeats), "-o", "np.out", *options)
    mebibits_per_second = float(Path("np.out").read_text().split()[1])
    return size * 8 / (mebibits_per_second * MIB)


def main(about: str, needed: list[str], measure: Callable[[], dict[str, float]]) -> None:
    parser = argparse.ArgumentParser(description=about,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("build", type=Path)
    args = parser.parse_args()
    build = args.build.resolve()
    os.environ["PATH"] = f"{build}/bin:{build}/programs:{os.environ['PATH']}"
    if missing := [name for name in needed if not shutil.which(name)]:
        parser.error(f"cannot find {', '.join(missing)}")
    if args.runs < 1 or len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs at least one run, and two cores")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        runs = [measure() for _ in range(args.runs)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:40}{median(values):10.2f}   ({min(values):.2f} to {max(values):.2f})")
