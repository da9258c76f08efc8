"""mpi.h, and the C entry points: each looks its handles up, checks, and calls its worker."""
from collections.abc import Iterator

from kinds import HANDLES
from table import Argument, Call, Constant

LEADING_TYPES = {"send": "enum vs_mode", "create_keyval": "enum vs_kind",
                 "free_keyval": "enum vs_kind", "t_answer": "int"}


def header_lines(calls: list[Call], constants: list[Constant]) -> Iterator[str]:
    for constant in constants:
        cast = f"(MPI_{constant.kind})" if constant.is_handle else ""
        is_bare = not cast and constant.text[0] != "-"
        yield f"#define {constant.name} {constant.text if is_bare else f'({cast}{constant.text})'}"
    for name in HANDLES:
        for prefix in ("MPI_", "PMPI_") if name != "File" else ():
            stem = prefix + name.replace("Datatype", "Type")
            yield f"#define {stem}_c2f(handle) ((MPI_Fint)(handle))"
            yield f"#define {stem}_f2c(handle) ((MPI_{name})(handle))"
    for call in calls:
        yield from (call.prototype(prefix) + ";" for prefix in ("MPI_", "PMPI_"))


def is_looked_up(argument: Argument) -> bool:
    return argument.is_value and bool(argument.kind.object)


def value_of(argument: Argument) -> str:
    return f"the_{argument.name}" if is_looked_up(argument) else argument.name


def field_of(argument: Argument) -> str:
    """Its place in a struct vs_data or struct vs_side."""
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
        return "struct vs_data " if first.opens == "(" else "const struct vs_side *"
    return f"struct vs_{first.kind.object} *" if is_looked_up(first) else first.c_type(True)


def worker_value(group: list[Argument]) -> str:
    start = {"(": "(struct vs_data)", "{": "&(struct vs_side)"}.get(group[0].opens)
    return f"{start}{{ {', '.join(map(field_of, group))} }}" if start else value_of(group[0])


def worker_lines(calls: list[Call], constants: list[Constant]) -> Iterator[str]:
    declared: dict[str, None] = {}
    for call in calls:
        types = (["struct vs_request *"] * bool(call.form)
                 + [LEADING_TYPES.get(call.worker, "bool")] * len(call.leading)
                 + [worker_type(group).strip() for group in grouped(call)])
        if "missing" not in call.flags:
            declared[f"int vs_mpi_{call.worker}({', '.join(types) or 'void'});"] = None
    yield from declared
    errors = " ".join(f"X({constant.name})" for constant in constants if constant.kind == "error")
    yield f"#define VS_ERROR_CLASSES(X) {errors}"


def checks_of(call: Call) -> Iterator[str]:
    # The communicator comes first, as ranks are checked against it.
    for argument in sorted(call.parameters, key=lambda a: a.kind_name != "comm"):
        name = f'"{argument.name}"'
        if argument.kind_name == "text" or (argument.direction and not argument.is_array):
            yield f"vs_check_given({argument.name}, {name})"
        elif argument.kind.check and not argument.is_array and not argument.is_unchecked:
            yield argument.kind.check.format(value_of(argument), name=name)
    for group in grouped(call):
        if group[0].opens == "(" and group[0].kind_name != "maybe":
            yield f"vs_check_buffer({worker_value(group)})"


def work_of(call: Call) -> str:
    values = call.leading + [worker_value(group) for group in grouped(call)]
    if not call.form:
        return f"vs_mpi_{call.worker}({', '.join(values)})"
    outcome = call.trailing[-1].name if call.trailing else "MPI_STATUS_IGNORE"
    described = f"vs_mpi_{call.worker}({', '.join(['work = vs_new_request(the_comm)'] + values)})"
    return f"({{ struct vs_request *work; error = {described}; " \
           f"vs_{call.form}(work, error, {outcome}); }})"


def entry_lines(calls: list[Call]) -> Iterator[str]:
    yield '#include "transport/mpi/library.h"'
    yield '#pragma GCC diagnostic ignored "-Wstrict-prototypes"'
    yield '#pragma GCC diagnostic ignored "-Wold-style-definition"'
    yield '#pragma GCC diagnostic ignored "-Wmissing-prototypes"'
    for call in calls:
        is_missing = "missing" in call.flags
        found = [a for a in call.arguments
                 if is_looked_up(a) and (not is_missing or a.kind_name == "comm")]
        comm = next((value_of(a) for a in found if a.kind_name == "comm"), "NULL")
        steps = ["vs_missing()"] if is_missing else [*checks_of(call), work_of(call)]
        yield f"{call.prototype('PMPI_')}\n{{"
        yield "\tstruct vs_frame frame __attribute__((cleanup(vs_leave)));"
        is_anytime = str(is_missing or "anytime" in call.flags).lower()
        yield f'\tint error;\n\n\tvs_enter(&frame, "MPI_{call.name}", {is_anytime});'
        yield from (f"\tstruct vs_{a.kind.object} *the_{a.name} = vs_{a.kind.object}_of({a.name});"
                    for a in found)
        yield "\terror = " + "\n\t\t?: ".join(steps) + ";"
        raised = "error" if "tool" in call.flags else f"vs_raise({comm}, error)"
        yield f"\treturn error ? {raised} : MPI_SUCCESS;\n}}"
        yield f"VS_ALSO(MPI_{call.name});"
