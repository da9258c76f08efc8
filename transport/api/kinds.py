"""The kinds of argument in calls.txt, and what each is in C and in Fortran."""
from dataclasses import dataclass

ADDRESS = "integer(kind=MPI_ADDRESS_KIND)"


@dataclass(frozen=True)
class Kind:
    c: str
    fortran: str = "integer"  # "" if Fortran has no such argument
    large: str = ""  # its C type in the calls with large counts
    handle: str = ""  # MPI_Comm's is Comm
    object: str = ""  # the struct that a handle is looked up as
    check: str = ""  # an expression of {0}, the value, and {name}, that gives an error code
    is_pointer: bool = False  # whatever the marks say


def handle(name: str, struct: str = "", check: str = "") -> Kind:
    return Kind(f"MPI_{name}", handle=name, object=struct, check=check)


def pointer(c: str, fortran: str, check: str = "") -> Kind:
    return Kind(c, fortran, check=check, is_pointer=True)


def callback(name: str) -> Kind:
    return pointer(f"MPI_{name}_function *", "external")


COUNT = "vs_check_count({name}, {0})"
KINDS = {
    "int": Kind("int"),
    "index": Kind("int"),
    "weight": Kind("int"),
    "bool": Kind("int", "logical"),
    "length": Kind("int", check=COUNT),
    "count": Kind("int", large="MPI_Count", check=COUNT),
    "displ": Kind("int", large="MPI_Aint"),
    "aint": Kind("MPI_Aint", ADDRESS),
    "oldaint": Kind("MPI_Aint"),
    "big": Kind("MPI_Count", "integer(kind=MPI_COUNT_KIND)"),
    "offset": Kind("MPI_Offset", "integer(kind=MPI_OFFSET_KIND)"),
    "tag": Kind("int", check="vs_check_tag({0}, false)"),
    "anytag": Kind("int", check="vs_check_tag({0}, true)"),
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
    "win": handle("Win"),
    "file": handle("File"),
    "in": pointer("const void *", "buffer"),
    "out": pointer("void *", "buffer"),
    "maybe": pointer("void *", "buffer"),  # may be NULL, as it is not significant on every rank
    "detached": pointer("void *", "buffer", "vs_check_given({0}, {name})"),
    "pointer": pointer("void *", "buffer", "vs_check_given({0}, {name})"),
    "status": pointer("MPI_Status *", "status", "vs_check_given({0}, {name})"),
    "statuses": pointer("MPI_Status *", "statuses"),
    "result": pointer("const MPI_Status *", "status", "vs_check_status({0})"),
    "opaque": Kind("MPIX_Opaque"),
    "text": Kind("char", "character(len=*)"),
    "words": pointer("char **", "buffer"),
    "ranges": pointer("MPIX_Range *", "ranges"),
    "value": pointer("void *", ADDRESS),
    "state": pointer("void *", ADDRESS),
    "oldvalue": pointer("void *", "integer"),
    "argc": pointer("int *", ""),
    "argv": pointer("char ***", ""),
    "combine": callback("User"),
    "on_error": callback("Comm_errhandler"),
    "copy": callback("Copy"),
    "delete": callback("Delete"),
    "query": callback("Grequest_query"),
    "free": callback("Grequest_free"),
    "cancel": callback("Grequest_cancel"),
}
HANDLES = sorted({kind.handle for kind in KINDS.values() if kind.handle})
