"""generate.py INCLUDE SOURCES: writes the bindings' headers and sources into those folders."""
import sys
from collections.abc import Iterable
from pathlib import Path

import c_binding
import c_header
import fortran_binding
import fortran_glue
from table import HERE, read_calls, read_constants


def write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def fill(folder: Path, name: str, **parts: Iterable[str]) -> None:
    """A line @PART@ of NAME.in gives way to that part."""
    texts = {f"@{part}@": "\n".join(lines) for part, lines in parts.items()}
    template = (HERE / f"{name}.in").read_text().splitlines()
    write(folder / name, (texts.get(line, line) for line in template))


def write_c(include: Path, sources: Path, is_standard: bool) -> None:
    calls, constants = read_calls(is_standard), read_constants(is_standard)
    abi = HERE / ("standard_abi.h.in" if is_standard else "mpich_abi.h.in")
    fill(include, "mpi.h", handles=c_header.handle_lines(is_standard),
         abi=abi.read_text().splitlines(),
         table=c_header.header_lines(calls, constants, is_standard))
    write(sources / "entries.c", c_binding.entry_lines(calls, is_standard))


def main(include: Path, sources: Path) -> None:
    calls, constants = read_calls(), read_constants()
    write_c(include, sources, False)
    write_c(include / "abi", sources / "abi", True)
    write(sources / "workers.h", c_binding.worker_lines(calls, constants))
    write(sources / "glue.c", fortran_glue.glue_lines(calls))
    fill(include, "mpif.h", constants=fortran_binding.constant_lines(constants, False))
    fill(sources, "modules.f90", interfaces=fortran_binding.interface_lines(calls, False),
         sizeof=fortran_binding.sizeof_lines(), handles=fortran_binding.handle_lines(),
         errhandlers=fortran_binding.errhandler_lines(),
         f08_constants=fortran_binding.constant_lines(constants, True),
         f08_interfaces=fortran_binding.interface_lines(calls, True))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
