"""The C entry points: each looks its handles up, checks, and calls its worker."""
from collections.abc import Iterator

from c_header import conversions
from table import Argument, Call, Constant

LEADING_TYPES = {"true": "bool", "false": "bool", "LARGE": "bool",
                 "NO_REQUEST": "struct vs_request *", "NO_OBJECT": "struct vs_object *"}
GROUPS = {"(": "struct vs_data", "{": "const struct vs_side *", "<": "struct vs_target"}
# Whose handler gets a call's error, by preference.
OWNERS = ("file", "win", "session", "comm")


def is_looked_up(argument: Argument) -> bool:
    return argument.is_value and bool(argument.kind.object)


def is_narrow(call: Call, argument: Argument) -> bool:
    """Whether the worker writes a large count, and the caller has an int."""
    return (bool(argument.direction and argument.kind.large) and argument.kind.c == "int"
            and not argument.is_array and not call.is_large)


def value_of(argument: Argument) -> str:
    return f"the_{argument.name}" if is_looked_up(argument) else argument.name


def field_of(argument: Argument) -> str:
    """Its place in the struct of its group."""
    if argument.kind.fortran == "buffer":
        return f".at = (char *){argument.name}"
    if not argument.is_array:
        return f".{argument.kind_name} = {value_of(argument)}"
    if argument.kind_name == "type":
        return f".types = {argument.name}, .is_w = true"
    member = "counts" if argument.kind_name == "count" else "displs"
    return f".{member} = VS_NUMBERS({argument.name})"


def grouped(call: Call) -> list[list[Argument]]:
    groups: list[list[Argument]] = []
    for argument in call.arguments:
        if groups and groups[-1][0].opens and not groups[-1][-1].closes:
            groups[-1].append(argument)
        else:
            groups.append([argument])
    return groups


def worker_type(group: list[Argument]) -> str:
    first = group[0]
    if first.opens:
        return GROUPS[first.opens]
    if is_looked_up(first):
        return f"struct vs_{'object' if first.is_generic else first.kind.object} *"
    if first.is_array and first.kind.large:
        return "struct vs_numbers"
    # MPI_Aint and MPI_Count are one type, and a worker is declared once.
    return first.kind.worker or first.c_type(True).replace("MPI_Aint", "MPI_Count").strip()


def worker_value(call: Call, group: list[Argument]) -> str:
    first = group[0]
    if first.opens:
        start = "&(struct vs_side)" if first.opens == "{" else f"({GROUPS[first.opens]})"
        return f"{start}{{ {', '.join(map(field_of, group))} }}"
    if first.is_array and first.kind.large:
        return f"(struct vs_numbers)VS_NUMBERS({first.name})"
    if is_narrow(call, first):
        return f"&wide_{first.name}"
    return "(struct vs_object *)" * first.is_generic + value_of(first)


def worker_lines(calls: list[Call], constants: list[Constant]) -> Iterator[str]:
    declared: dict[str, None] = {}
    for call in calls:
        types = (["struct vs_request *"] * bool(call.form)
                 + [LEADING_TYPES.get(word, "int") for word in call.leading]
                 + [worker_type(group) for group in grouped(call)])
        if "missing" not in call.flags:
            declared[f"int vs_mpi_{call.worker}({', '.join(types) or 'void'});"] = None
    yield from declared
    errors = " ".join(f"X({constant.name})" for constant in constants if constant.kind == "error")
    yield f"#define VS_ERROR_CLASSES(X) {errors}"


def checks_of(call: Call) -> Iterator[str]:
    # The communicator comes first, as ranks are checked against it.
    for argument in sorted(call.parameters, key=lambda a: a.kind_name != "comm"):
        name = f'"{argument.name}"'
        if argument.is_unchecked or argument.is_array:
            continue
        if argument.kind_name == "text" or argument.direction:
            yield f"vs_check_given({argument.name}, {name})"
        elif argument.kind.check:
            yield argument.kind.check.format(value_of(argument), name=name)
    for group in grouped(call):
        if group[0].opens == "(" and group[0].kind_name != "maybe" and not group[-1].is_unchecked:
            yield f"vs_check_buffer({worker_value(call, group)})"


def owner_of(call: Call) -> str:
    kinds = ("file",) if call.name == "File_open" else OWNERS
    return next((value_of(a) for kind in kinds for a in call.arguments
                 if is_looked_up(a) and a.kind.object == kind), "NULL")


def work_of(call: Call) -> str:
    constants = {"LARGE": str(call.is_large).lower(), "NO_REQUEST": "NULL", "NO_OBJECT": "NULL"}
    values = [constants.get(word, word) for word in call.leading] + \
        [worker_value(call, group) for group in grouped(call)]
    if not call.form:
        return f"vs_mpi_{call.worker}({', '.join(values)})"
    outcome = call.trailing[-1].name if call.trailing else "MPI_STATUS_IGNORE"
    request = f"work = vs_new_request({owner_of(call)})"
    described = f"vs_mpi_{call.worker}({', '.join([request] + values)})"
    return f"({{ struct vs_request *work; error = {described}; " \
           f"vs_{call.form}(work, error, {'the_fh' if call.form == 'begin' else outcome}); }})"


def raising_of(call: Call) -> str:
    is_of_files = call.name.startswith(("File_", "Register_datarep"))
    if "tool" in call.flags:
        return "error"
    return f"vs_raise({owner_of(call)}, {'VS_FILE' if is_of_files else 'VS_COMM'}, error)"


def function_lines(call: Call) -> Iterator[str]:
    is_missing = "missing" in call.flags
    narrow = [a for a in call.arguments if is_narrow(call, a)]
    steps = ["vs_missing()"] if is_missing else [*checks_of(call), work_of(call)]
    is_anytime = str(is_missing or "anytime" in call.flags).lower()
    yield f"{'VS_EXPORT ' * is_missing}{call.prototype('P')}\n{{"
    yield "\tstruct vs_frame frame __attribute__((cleanup(vs_leave)));"
    yield f'\tint error;\n\n\tvs_enter(&frame, "{call.symbol}", {is_anytime});'
    yield from (f"\tstruct vs_{a.kind.object} *the_{a.name} = vs_{a.kind.object}_of({a.name});"
                for a in call.arguments if is_looked_up(a))
    for a in narrow:
        yield f"\tMPI_Count wide_{a.name} = {f'{a.name} ? *{a.name} : ' * (a.direction == '&')}0;"
    yield "\terror = " + "\n\t\t?: ".join(steps) + ";"
    yield from (f"\tif (!error)\n\t\t*{a.name} = vs_narrow(wide_{a.name});" for a in narrow)
    yield f"\treturn error ? {raising_of(call)} : MPI_SUCCESS;\n}}"
    yield f"VS_ALSO({call.symbol});"


def entry_lines(calls: list[Call], is_standard: bool) -> Iterator[str]:
    yield '#include "transport/mpi/library.h"'
    yield '#pragma GCC diagnostic ignored "-Wstrict-prototypes"'
    yield '#pragma GCC diagnostic ignored "-Wold-style-definition"'
    yield '#pragma GCC diagnostic ignored "-Wmissing-prototypes"'
    for call in calls:
        yield from function_lines(call)
    for name, result, parameter in conversions(is_standard):
        yield f"{result} P{name}({parameter} handle)\n{{\n\treturn ({result})handle;\n}}"
        yield f"VS_ALSO({name});"
