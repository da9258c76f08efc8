"""The parts of mpi.h that come from the tables."""
from collections.abc import Iterator

from kinds import HANDLES
from table import Call, Constant


def conversions(is_standard: bool) -> Iterator[tuple[str, str, str]]:
    """The calls between handles and integers: name, result and parameter."""
    for name in HANDLES:
        stem = "MPI_" + name.replace("Datatype", "Type")
        for to_int, from_int in [("toint", "fromint")] + [("c2f", "f2c")] * (not is_standard):
            yield f"{stem}_{to_int}", "int", f"MPI_{name}"
            yield f"{stem}_{from_int}", f"MPI_{name}", "int"


def handle_lines(is_standard: bool) -> Iterator[str]:
    for name in HANDLES:
        tag = f"MPI_ABI_{name}" if is_standard else "ADIOI_FileD" if name == "File" else ""
        yield f"typedef {f'MPIX_POINTER({tag})' if tag else 'int'} MPI_{name};"


def header_lines(calls: list[Call], constants: list[Constant], is_standard: bool) -> Iterator[str]:
    for constant in constants:
        is_typed = constant.is_handle or constant.kind == "offset"
        cast = f"(MPI_{constant.kind.title()})" if is_typed else ""
        is_bare = not cast and constant.text[0] != "-"
        yield f"#define {constant.name} {constant.text if is_bare else f'({cast}{constant.text})'}"
    for name, result, parameter in conversions(is_standard):
        yield f"{result} {name}({parameter} handle), P{name}({parameter} handle);"
    for call in calls:
        if "missing" not in call.flags:
            yield from (call.prototype(prefix) + ";" for prefix in ("", "P"))
