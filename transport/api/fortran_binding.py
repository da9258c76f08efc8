"""mpif.h, and the modules mpi and mpi_f08."""
from collections.abc import Iterator

from fortran_glue import fortran_calls, is_choice, specific_name
from kinds import COUNTED, HANDLES, TEXT
from table import Argument, Call, Constant

KIND_CONSTANTS = {"MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8,
                  "MPI_INTEGER_KIND": 4, "MPI_STATUS_SIZE": 5}
ARRAYS = {"ranges": "integer :: {}(3, *)", "codes": "integer :: {}(*)",
          "texts": TEXT + " :: {}(*)", "table": TEXT + " :: {}(count, *)"}


def constant_lines(constants: list[Constant], is_f08: bool) -> Iterator[str]:
    """Without is_f08 they are valid in both source forms."""
    for name, value in KIND_CONSTANTS.items():
        yield f"      INTEGER, PARAMETER :: {name} = {value}"
    for constant in (each for each in constants if not each.name.startswith("MPI_T_")):
        if is_f08 and constant.is_handle:
            handle = f"MPI_{constant.kind}"
            yield f"type({handle}), parameter :: {constant.name} = {handle}({constant.fortran})"
        else:
            kind = "(8)" if constant.kind == "offset" else ""
            yield f"      INTEGER{kind}, PARAMETER :: {constant.name} = {constant.fortran}"


def declaration(call: Call, argument: Argument, is_f08: bool) -> str:
    name, kind = argument.name, argument.kind
    if is_f08 and is_choice(argument):
        return f"type(*), dimension(..), asynchronous :: {name}"
    if kind.fortran == "buffer":
        return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), dimension(*) :: {name}"
    if kind.fortran == "status":
        return f"type(MPI_Status) :: {name}" if is_f08 else f"integer :: {name}(*)"
    if kind.fortran == "statuses":
        return f"{'type(MPI_Status)' if is_f08 else 'integer'} :: {name}(*)"
    if kind.fortran in ARRAYS:
        return ARRAYS[kind.fortran].format(name)
    base = f"type(MPI_{kind.handle})" if is_f08 and kind.handle else kind.fortran
    if call.is_large and kind.large and base == "integer":
        base = COUNTED
    return f"{base} :: {name}{'(*)' if argument.is_array else ''}"


def unchecked(call: Call, argument: Argument) -> bool:
    """MPICH's `mpi` has no interfaces for calls with buffers, and programs rely on that."""
    return (any(map(is_choice, call.parameters))
            and argument.kind.fortran not in ("buffer", TEXT))


def interface_lines(calls: list[Call], is_f08: bool) -> Iterator[str]:
    for call in fortran_calls(calls, is_f08):
        # Fortran cannot tell procedures apart by their callbacks.
        has_own_name = any(a.kind.large and a.kind.is_pointer for a in call.parameters)
        generic = call.symbol if has_own_name else call.symbol.removesuffix("_c")
        given = [a for a in call.parameters if a.kind.fortran]
        names = ", &\n".join([a.name for a in given] + ["ierror"])
        for prefix in ("", "P"):
            yield f"interface {prefix}{generic}" if is_f08 else "interface"
            yield f"subroutine {prefix}{specific_name(call, is_f08)}({names})\nimport"
            yield from (declaration(call, a, is_f08) for a in given)
            yield from (f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {a.name}" for a in given
                        if not is_f08 and unchecked(call, a))
            yield f"integer{', optional' if is_f08 else ''} :: ierror"
            yield "end subroutine\nend interface"


def errhandler_lines() -> Iterator[str]:
    for name in ("Comm", "Win", "File", "Session"):
        yield f"subroutine MPI_{name}_errhandler_function({name.lower()}, error_code)\nimport"
        yield f"type(MPI_{name}) :: {name.lower()}\ninteger :: error_code\nend subroutine"


def sizeof_lines() -> Iterator[str]:
    types = [("integer", kind) for kind in (1, 2, 4, 8)] + [("logical", 4), ("character", 1)]
    types += [(name, kind) for name in ("real", "complex") for kind in (4, 8, 16)]
    yield "interface MPI_Sizeof"
    yield from (f"module procedure sizeof_{name}{kind}" for name, kind in types)
    yield "end interface\ncontains"
    for name, kind in types:
        length = "len=*, " if name == "character" else ""
        yield f"subroutine sizeof_{name}{kind}(x, size, ierror)"
        yield f"{name}({length}kind={kind}), intent(in) :: x(..)"
        yield "integer, intent(out) :: size\ninteger, optional, intent(out) :: ierror"
        yield f"size = {kind * 2 if name == 'complex' else kind}"
        yield "if (present(ierror)) ierror = 0\nend subroutine"


def handle_lines() -> Iterator[str]:
    for name in HANDLES:
        yield f"type, bind(C) :: MPI_{name}\ninteger :: MPI_VAL\nend type"
    for operator, suffix in (("==", "eq"), ("/=", "neq")):
        yield f"interface operator({operator})"
        yield from (f"module procedure MPI_{name}_{suffix}" for name in HANDLES)
        yield "end interface"
    yield "contains"
    for name in HANDLES:
        for operator, suffix in (("==", "eq"), ("/=", "neq")):
            yield f"elemental logical function MPI_{name}_{suffix}(x, y)"
            yield f"type(MPI_{name}), intent(in) :: x, y"
            yield f"MPI_{name}_{suffix} = x%MPI_VAL {operator} y%MPI_VAL\nend function"
