"""The kinds of argument in calls.txt, and what each is in C and in Fortran."""
from dataclasses import dataclass

ADDRESS = "integer(kind=MPI_ADDRESS_KIND)"
COUNTED = "integer(kind=MPI_COUNT_KIND)"
TEXT = "character(len=*)"


@dataclass(frozen=True)
class Kind:
    c: str
    fortran: str = "integer"  # "" if Fortran has no such argument
    large: str = ""  # its C type in the calls with large counts
    handle: str = ""  # MPI_Comm's is Comm
    object: str = ""  # the struct that a handle is looked up as
    check: str = ""  # an expression of {0}, the value, and {name}, that gives an error code
    is_pointer: bool = False  # whatever the marks say
    worker: str = ""  # its C type there, where calls of several types share a worker
    stand_in: str = ""  # what C gets in place of Fortran's argument


def handle(name: str, struct: str = "", check: str = "") -> Kind:
    return Kind(f"MPI_{name}", handle=name, object=struct, check=check)


def pointer(c: str, fortran: str, check: str = "", worker: str = "") -> Kind:
    return Kind(c, fortran, check=check, is_pointer=True, worker=worker)


def callback(name: str, stand_in: str = "", worker: str = "", has_large: bool = False) -> Kind:
    return Kind(f"MPI_{name}_function *", "external", f"MPI_{name}_function_c *" * has_large,
                is_pointer=True, worker=worker, stand_in=stand_in)


def status_forms(name: str, c: str, fortran: str) -> dict[str, Kind]:
    return {f"from_{name}": pointer(f"const {c} *", fortran, STATUS, "const void *"),
            f"to_{name}": pointer(f"{c} *", fortran, STATUS, "void *")}


def attribute_callbacks(name: str) -> dict[str, Kind]:
    return {f"{name.lower()}_{what}": callback(f"{name}_{what}_attr", f"vs_{what}_in_fortran",
                                               f"MPI_{what.title()}_function *")
            for what in ("copy", "delete")}


COUNT = "vs_check_count({name}, {0})"
STATUS = "vs_check_status((const void *){0})"
KINDS = {
    "int": Kind("int"),
    "index": Kind("int"),
    "weight": Kind("int"),
    "bool": Kind("int", "logical"),
    "length": Kind("int", check=COUNT),
    "count": Kind("int", large="MPI_Count", check=COUNT),
    "number": Kind("int", large="MPI_Count"),
    "bytes": Kind("MPI_Aint", ADDRESS, "MPI_Count"),
    "room": Kind("int"),  # for a text, which in C has an end
    "rank": Kind("int"),
    "disp": Kind("MPI_Aint", ADDRESS),
    "displ": Kind("int", large="MPI_Aint"),
    "aint": Kind("MPI_Aint", ADDRESS),
    "oldaint": Kind("MPI_Aint", large="MPI_Aint"),
    "big": Kind("MPI_Count", COUNTED),
    "offset": Kind("MPI_Offset", "integer(kind=MPI_OFFSET_KIND)"),
    "tag": Kind("int", check="vs_check_tag({0})"),
    "anytag": Kind("int", check="vs_check_wanted_tag(the_comm, {0})"),
    "dest": Kind("int", check="vs_check_peer(the_comm, {0}, false)"),
    "source": Kind("int", check="vs_check_peer(the_comm, {0}, true)"),
    "root": Kind("int", check="vs_check_root(the_comm, {0})"),
    "comm": handle("Comm", "comm", "vs_check_found({0}, MPI_ERR_COMM, {name})"),
    "type": handle("Datatype", "type", "vs_check_type({0})"),
    "anytype": handle("Datatype", "type", "vs_check_found({0}, MPI_ERR_TYPE, {name})"),
    "op": handle("Op", "op", "vs_check_found({0}, MPI_ERR_OP, {name})"),
    "group": handle("Group", "group", "vs_check_found({0}, MPI_ERR_GROUP, {name})"),
    "errhandler": handle("Errhandler", "handler", "vs_check_found({0}, MPI_ERR_ARG, {name})"),
    "info": handle("Info", "info"),
    "hints": handle("Info", "info", "vs_check_found({0}, MPI_ERR_INFO, {name})"),
    "request": handle("Request"),
    "message": handle("Message"),
    "win": handle("Win", "win", "vs_check_found({0}, MPI_ERR_WIN, {name})"),
    "file": handle("File", "file", "vs_check_open({0})"),
    "anyfile": handle("File", "file", "vs_check_found({0}, MPI_ERR_FILE, {name})"),  # or null
    "session": handle("Session", "session", "vs_check_found({0}, MPI_ERR_SESSION, {name})"),
    "in": pointer("const void *", "buffer"),
    "out": pointer("void *", "buffer"),
    "filled": pointer("void *", "buffer", worker="const void *"),  # by an earlier call
    "maybe": pointer("void *", "buffer"),  # may be NULL, as it is not significant on every rank
    "detached": pointer("void *", "buffer", "vs_check_given({0}, {name})"),
    "pointer": pointer("void *", "buffer", "vs_check_given({0}, {name})"),
    "status": pointer("MPI_Status *", "status", "vs_check_status_place({0})"),
    "statuses": pointer("MPI_Status *", "statuses"),
    "result": pointer("const MPI_Status *", "status", STATUS),
    **status_forms("c", "MPI_Status", ""),
    **status_forms("f", "MPI_Fint", "buffer"),
    **status_forms("f08", "MPI_F08_status", "buffer"),
    "opaque": Kind("MPIX_Opaque"),
    "text": Kind("char", TEXT),
    "words": pointer("char **", "texts"),
    "commands": pointer("char **", "texts"),
    "word_lists": pointer("char ***", "table"),
    "codes": pointer("int *", "codes"),
    "ranges": pointer("MPIX_Range *", "ranges"),
    "value": pointer("void *", ADDRESS),
    "state": pointer("void *", ADDRESS),
    "oldvalue": pointer("void *", "integer"),
    "argc": Kind("int *", "", is_pointer=True, stand_in="NULL"),
    "argv": Kind("char ***", "", is_pointer=True, stand_in="NULL"),
    "word_count": Kind("int", "", stand_in="0"),
    "arguments": Kind("char **", "", is_pointer=True, stand_in="NULL"),
    "combine": callback("User", worker="void *", has_large=True),
    "convert": callback("Datarep_conversion", worker="void *", has_large=True),
    "measure": callback("Datarep_extent", "vs_measure_in_fortran"),
    **{f"on_{name.lower()}": callback(f"{name}_errhandler", worker="void *")
       for name in ("Comm", "Win", "File", "Session")},
    **attribute_callbacks("Comm"),
    **attribute_callbacks("Type"),
    **attribute_callbacks("Win"),
    **{what: callback(f"Grequest_{what}", f"vs_{what}_in_fortran")
       for what in ("query", "free", "cancel")},
}
HANDLES = sorted({kind.handle for kind in KINDS.values() if kind.handle})
