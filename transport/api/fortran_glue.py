"""The C functions that Fortran calls. They convert, and make the C calls by their MPI_ names."""
from collections.abc import Iterator
from dataclasses import dataclass

from kinds import TEXT
from table import Argument, Call


@dataclass
class Conversion:
    value: str  # what the C call gets
    before: str = ""
    after: str = ""


def fortran_calls(calls: list[Call], is_f08: bool) -> Iterator[Call]:
    """Only mpi_f08 has large counts, and only where they are another kind of integer."""
    for call in calls:
        differs = not call.is_large or any(a.kind.large and a.kind.c != "MPI_Aint"
                                           for a in call.parameters)
        is_there = differs and "old" not in call.flags if is_f08 else call.name[-2:] != "_c"
        if is_there and "conly" not in call.flags:
            yield call


def is_choice(argument: Argument) -> bool:
    return argument.kind_name in ("in", "out", "filled", "maybe")


def specific_name(call: Call, is_f08: bool) -> str:
    """As MPICH names them, so that programs built with its modules link."""
    suffix = "_f08ts" if any(map(is_choice, call.parameters)) else "_f08"
    return f"MPI_{call.name}{suffix if is_f08 else ''}"


def convert_choice(call: Call, argument: Argument, is_f08: bool) -> Conversion:
    name = argument.name
    if not is_f08:
        return Conversion(f"vs_buffer({name})")
    if call.name == "Get_address" or call.worker == "file_end":
        return Conversion(f"vs_first_element({name})")
    outlives = str(call.form in ("launch", "keep") or "keeps" in call.flags)
    return Conversion(f"c_{name}", f"void *c_{name} = vs_gather({name}, {outlives.lower()});",
                      f"vs_scatter({name}, c_{name}, {str(argument.kind_name != 'in').lower()});")


def convert_text(argument: Argument) -> Conversion:
    name, length = argument.name, f"{argument.name}_length"
    return Conversion(f"c_{name}",
                      f"char c_{name}[VS_LONGEST_TEXT]; "
                      f"vs_from_fortran(c_{name}, {name}, {length});",
                      f"vs_to_fortran({name}, {length}, c_{name});" if argument.direction else "")


def convert_written(argument: Argument) -> Conversion:
    name, kind = argument.name, argument.kind_name
    if kind == "index":
        count = "*(int *)outcount" if argument.is_array else "1"
        return Conversion(name, after=f"vs_count_from_one({name}, {count}, error);")
    if kind in ("oldaint", "oldvalue"):
        return Conversion(f"&c_{name}", f"MPI_Aint c_{name} = 0;",
                          f"*(int *){name} = (int)c_{name};")
    if kind == "room":
        return Conversion(f"&c_{name}", f"int c_{name} = vs_room_in_c(*(int *){name});",
                          f"*(int *){name} = c_{name} - (c_{name} > 0);")
    if argument.kind.handle == "File":
        return Conversion(f"&c_{name}", f"MPI_File c_{name} = PMPI_File_f2c(*(int *){name});",
                          f"*(int *){name} = PMPI_File_c2f(c_{name});")
    return Conversion(name)


def convert_words(argument: Argument) -> Conversion:
    """They are significant only at the root."""
    name = argument.name
    count = "" if argument.kind_name == "words" else ", *(int *)count"
    made = f"vs_{argument.kind_name}({name}, {name}_length{count})"
    return Conversion(f"c_{name}", f"void *c_{name} = vs_is_root(comm, root) ? {made} : NULL;",
                      f"free(c_{name});")


def convert_state(call: Call, argument: Argument) -> Conversion:
    name = argument.name
    word = f"(MPI_Aint)*({'int' if argument.kind_name == 'oldvalue' else 'MPI_Aint'} *){name}"
    functions = ", ".join(a.name for a in call.arguments if a.kind.fortran == "external")
    return Conversion({"create_keyval": f"vs_callbacks({functions}, {word})",
                       "grequest_start": f"vs_request_callbacks({functions}, {name})",
                       "register_datarep": f"vs_datarep_callbacks({functions}, {word})"}
                      .get(call.worker, f"(void *){word}"))


def convert(call: Call, argument: Argument, is_f08: bool) -> Conversion:
    name, kind = argument.name, argument.kind_name
    plain = {"status": f"vs_status({name})", "statuses": f"vs_status({name})",
             "weight": f"vs_weights({name})", "codes": f"vs_codes({name})",
             "convert": f"vs_conversion({name}, vs_{name}{'_c' * call.is_large})",
             "detached": name if is_f08 else "&(void *){ 0 }"}
    if kind in plain or argument.kind.stand_in:
        return Conversion(plain.get(kind, argument.kind.stand_in))
    if is_choice(argument):
        return convert_choice(call, argument, is_f08)
    if kind == "text":
        return convert_text(argument)
    if has_length(argument):
        return convert_words(argument)
    if argument.direction:
        return convert_written(argument)
    if kind in ("value", "state", "oldvalue"):
        return convert_state(call, argument)
    if kind == "oldaint" and argument.is_array:
        return Conversion(f"c_{name}", f"MPI_Aint *c_{name} = vs_widen({name}, *(int *)count);",
                          f"free(c_{name});")
    if argument.kind.handle == "File":
        return Conversion(f"PMPI_File_f2c(*(int *){name})")
    if argument.is_value:
        c_type = "int " if kind == "oldaint" else argument.c_type(call.is_large)
        return Conversion(f"*({c_type}*){name}")
    return Conversion(name)


def has_length(argument: Argument) -> bool:
    return argument.kind.fortran in (TEXT, "texts", "table")


def function_lines(call: Call, is_f08: bool) -> Iterator[str]:
    given = [a for a in call.parameters if a.kind.fortran]
    listed = [f"void *{a.name}" for a in given] + ["int *ierror"] + \
        [f"size_t {a.name}_length" for a in given if has_length(a)]
    conversions = [convert(call, a, is_f08) for a in call.parameters]
    symbol = specific_name(call, is_f08).lower() + "_"
    yield f"VS_EXPORT void p{symbol}({', '.join(listed)});"
    yield f"void p{symbol}({', '.join(listed)})\n{{"
    yield from (f"\t{c.before}" for c in conversions if c.before)
    yield f"\tint error = MPI_{call.name}({', '.join(c.value for c in conversions)});"
    yield from (f"\t{c.after}" for c in conversions if c.after)
    yield f"\tif (ierror)\n\t\t*ierror = error;\n}}\nVS_ALSO({symbol}, p{symbol});"
    if not is_f08:
        yield f"VS_ALSO({symbol}_, p{symbol});"
        if any(a.name == "baseptr" for a in given):
            # What MPICH 4.2's module calls when that is a TYPE(C_PTR).
            yield f"VS_ALSO({symbol}cptr_, p{symbol});"
    elif "_c_f08" in symbol:
        # Its name in MPICH 4.0.
        yield f"VS_ALSO({symbol.replace('_c_f08', '_f08')}large_, p{symbol});"


def glue_lines(calls: list[Call]) -> Iterator[str]:
    yield '#include "transport/fortran/convert.h"'
    yield "#include <stdlib.h>"
    for is_f08 in (False, True):
        for call in fortran_calls(calls, is_f08):
            yield from function_lines(call, is_f08)
