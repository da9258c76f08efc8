"""The C functions that Fortran calls. They convert, and make the C calls by their MPI_ names."""
from collections.abc import Iterator
from dataclasses import dataclass

from table import Argument, Call


@dataclass
class Conversion:
    value: str  # what the C call gets
    before: str = ""
    after: str = ""


def has_fortran(call: Call, is_f08: bool) -> bool:
    return not (call.is_large or "conly" in call.flags or (is_f08 and "old" in call.flags))


def is_choice(argument: Argument) -> bool:
    return argument.kind_name in ("in", "out", "maybe")


def specific_name(call: Call, is_f08: bool) -> str:
    """As MPICH names them, so that programs built with its modules link."""
    suffix = "_f08ts" if any(map(is_choice, call.parameters)) else "_f08"
    return f"MPI_{call.name}{suffix if is_f08 else ''}"


def convert_choice(call: Call, argument: Argument, is_f08: bool) -> Conversion:
    name = argument.name
    if not is_f08:
        return Conversion(f"vs_buffer({name})")
    if call.name == "Get_address":
        return Conversion(f"vs_first_element({name})")
    outlives = str(call.form in ("launch", "keep") or call.name in ("Imrecv", "Buffer_attach"))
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
    return Conversion(f"&c_{name}", f"MPI_File c_{name};") if kind == "file" else Conversion(name)


def convert(call: Call, argument: Argument, is_f08: bool) -> Conversion:
    name, kind = argument.name, argument.kind_name
    plain = {"status": f"vs_status({name})", "statuses": f"vs_status({name})",
             "weight": f"vs_weights({name})", "argc": "NULL", "argv": "NULL",
             "copy": "vs_copy_in_fortran", "delete": "vs_delete_in_fortran",
             "query": "vs_query_in_fortran", "free": "vs_free_in_fortran",
             "cancel": "vs_cancel_in_fortran",
             "detached": name if is_f08 else "&(void *){ 0 }"}
    if kind in plain:
        return Conversion(plain[kind])
    if is_choice(argument):
        return convert_choice(call, argument, is_f08)
    if kind == "text":
        return convert_text(argument)
    if argument.direction:
        return convert_written(argument)
    if kind in ("value", "state", "oldvalue"):
        word = f"(MPI_Aint)*({'int' if kind == 'oldvalue' else 'MPI_Aint'} *){name}"
        if call.worker == "create_keyval":
            return Conversion(f"vs_callbacks({call.arguments[0].name}, {call.arguments[1].name}, "
                              f"{word})")
        if call.name == "Grequest_start":
            return Conversion(f"vs_request_callbacks(query_fn, free_fn, cancel_fn, {name})")
        return Conversion(f"(void *){word}")
    if kind == "oldaint" and argument.is_array:
        return Conversion(f"c_{name}", f"MPI_Aint *c_{name} = vs_widen({name}, *(int *)count);",
                          f"free(c_{name});")
    if kind == "file":
        return Conversion("MPI_FILE_NULL")
    if argument.is_value:
        return Conversion(f"*({'int' if kind == 'oldaint' else argument.kind.c} *){name}")
    return Conversion(name)


def function_lines(call: Call, is_f08: bool) -> Iterator[str]:
    given = [a for a in call.parameters if a.kind.fortran]
    listed = [f"void *{a.name}" for a in given] + ["int *ierror"] + \
        [f"size_t {a.name}_length" for a in given if a.kind_name == "text"]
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


def glue_lines(calls: list[Call]) -> Iterator[str]:
    yield '#include "transport/fortran/convert.h"'
    yield "#include <stdlib.h>"
    for call in calls:
        for is_f08 in (False, True):
            if has_fortran(call, is_f08):
                yield from function_lines(call, is_f08)
