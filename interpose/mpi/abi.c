/* Tells the three ABIs apart, and translates their constants. */
#include "interpose/mpi/library.h"

#include "interpose/mpi/notes.h"
#include "tracepoints/mpi_arguments.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define MPICH_CLASS_MASK 0x7f
/* In a code from MPI_Add_error_class or MPI_Add_error_code. */
#define MPICH_PROGRAMS_OWN 0x40000000
/* In the draft of the standard ABI that MPICH 4.3 follows. MPI 5.0 gives 7 to no level. */
#define DRAFT_THREAD_MULTIPLE 7

struct vs_abi vs_abi;

static const struct vs_abi mpich = {
	.name = VS_ABI_MPICH,
	.handle_size = sizeof(uint32_t),
	.status_size = 20,
	.status_source = 8,
	.any_source = -2,
	.any_tag = -1,
	.proc_null = -1,
	.root = -3,
	.tag_ub_key = 0x64400001,
	.thread_multiple = 3,
	.comm_null = 0x04000000,
	.comm_world = 0x44000000,
	.comm_self = 0x44000001,
	.request_null = 0x2c000000,
	.type_null = 0x0c000000,
	.type_byte = 0x4c00010d,
	.window_null = 0x20000000,
	.group_null = 0x08000000,
	.lock_exclusive = 234,
	.mode_no_check = 1024,
	.status_ignore = 1,
	.in_place = UINTPTR_MAX,
	.ops = { 0x18000000, 0x58000001, 0x58000002, 0x58000003, 0x58000004, 0x58000005, 0x58000006,
		 0x58000007, 0x58000008, 0x58000009, 0x5800000a, 0x5800000b, 0x5800000c, 0x5800000d,
		 0x5800000e },
};

static const struct vs_abi standard = {
	.name = VS_ABI_STANDARD,
	.handle_size = sizeof(void *),
	.status_size = 32,
	.any_source = -1,
	.any_tag = -2,
	.proc_null = -3,
	.root = -4,
	.tag_ub_key = 501,
	.thread_multiple = 4096,
	.comm_null = 0x100,
	.comm_world = 0x101,
	.comm_self = 0x102,
	.request_null = 0x180,
	.type_null = 0x200,
	.type_byte = 0x247,
	.window_null = 0x110,
	.file_null = 0x118,
	.group_null = 0x108,
	.lock_exclusive = 301,
	.mode_no_check = 1024,
	.in_place = 1,
	.ops = { 0x20, 0x23, 0x22, 0x21, 0x24, 0x30, 0x28, 0x31, 0x29, 0x32, 0x2a, 0x38, 0x39, 0x3c,
		 0x3d },
};

/* The program's own copy comes first: a copy relocation moves the object out of the library. */
static uintptr_t open_mpi_object(const char *prefix, const char *name)
{
	char symbol[64];
	void *object;

	snprintf(symbol, sizeof(symbol), "ompi_%s%s", prefix, name);
	object = dlsym(RTLD_DEFAULT, symbol);
	return (uintptr_t)(object ? object : vs_find_next(symbol, NULL));
}

static struct vs_abi open_mpi(void)
{
	static const char *const ops[VS_MPI_OPS] = {
		"null", "max",	"min",	"sum",	  "prod",   "land",    "band", "lor",
		"bor",	"lxor", "bxor", "minloc", "maxloc", "replace", "no_op"
	};
	struct vs_abi abi = {
		.name = VS_ABI_OPEN_MPI,
		.handle_size = sizeof(void *),
		.status_size = 24,
		.any_source = -1,
		.any_tag = -1,
		.proc_null = -2,
		.root = -4,
		.thread_multiple = 3,
		.comm_null = open_mpi_object("mpi_comm_", "null"),
		.comm_world = open_mpi_object("mpi_comm_", "world"),
		.comm_self = open_mpi_object("mpi_comm_", "self"),
		.request_null = open_mpi_object("request_", "null"),
		.type_null = open_mpi_object("mpi_", "datatype_null"),
		.type_byte = open_mpi_object("mpi_", "byte"),
		.window_null = open_mpi_object("mpi_win_", "null"),
		.file_null = open_mpi_object("mpi_file_", "null"),
		.group_null = open_mpi_object("mpi_group_", "null"),
		.lock_exclusive = 1,
		.mode_no_check = 1,
		.in_place = 1,
	};

	for (size_t i = 0; i < VS_COUNT(ops); i++)
		abi.ops[i] = open_mpi_object("mpi_op_", ops[i]);
	return abi;
}

/* MPI 5 libraries have MPI_Abi_get_version under their native ABIs too. */
static bool has_standard_abi(void)
{
	int (*get_version)(int *, int *) = vs_find_next("PMPI_Abi_get_version", NULL);
	int major = -1, minor = -1;
	Dl_info info;

	if (dladdr(vs_find_next("PMPI_Init", NULL), &info) &&
	    strstr(basename(info.dli_fname), "mpi_abi"))
		return true;
	return get_version && !vs_find_next("MPIR_Dup_fn", NULL) && !get_version(&major, &minor) &&
	       major == 1;
}

void vs_abi_detect(void)
{
	struct vs_abi abi = { .name = VS_ABI_UNKNOWN };

	if (has_standard_abi())
		abi = standard;
	else if (open_mpi_object("mpi_comm_", "world"))
		abi = open_mpi();
	else if (vs_find_next("MPIR_Dup_fn", NULL)) /* mpi.h names it, so every relative has it */
		abi = mpich;
	pthread_mutex_lock(&vs_mpi_lock);
	if (vs_abi.name == VS_ABI_UNKNOWN)
		vs_abi = abi;
	pthread_mutex_unlock(&vs_mpi_lock);
}

static uint64_t handle_named(uint32_t in_mpich, uint32_t in_standard, const char *in_open_mpi)
{
	if (vs_abi.name != VS_ABI_OPEN_MPI)
		return vs_abi.name == VS_ABI_MPICH ? in_mpich : in_standard;
	return open_mpi_object("mpi_", in_open_mpi) ?: VS_LACKS_CONSTANT;
}

void vs_abi_list_constants(uint64_t *table)
{
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return;
#define VS_IN_ABI(name, letter, member) table[VS_CONSTANT_##name] = (uint64_t)vs_abi.member;
#define VS_HANDLE(name, letter, ...) table[VS_CONSTANT_##name] = handle_named(__VA_ARGS__);
#include "tracepoints/mpi_constants.def"
	table[VS_NO_CONSTANT] = vs_handle(UINTPTR_MAX);
}

int vs_abi_rank(int rank)
{
	if (rank == vs_abi.any_source)
		return VS_ANY;
	if (rank == vs_abi.proc_null)
		return VS_PROC_NULL;
	return rank == vs_abi.root ? VS_ROOT : rank;
}

int vs_abi_tag(int tag)
{
	return tag == vs_abi.any_tag ? VS_ANY : tag;
}

bool vs_abi_is_thread_multiple(int level)
{
	return level == vs_abi.thread_multiple ||
	       (vs_abi.name == VS_ABI_STANDARD && level == DRAFT_THREAD_MULTIPLE);
}

enum vs_mpi_op vs_abi_op(uintptr_t op)
{
	for (unsigned i = 0; i < VS_MPI_OPS; i++)
		if (op == vs_abi.ops[i])
			return VS_OP_NULL + i;
	return VS_OP_USER;
}

/* Our own numbers are those of the standard ABI. */
static const struct {
	uint8_t mpich, open_mpi;
} classes[] = {
	[VS_ERR_BUFFER] = { 1, 1 },
	[VS_ERR_COUNT] = { 2, 2 },
	[VS_ERR_TYPE] = { 3, 3 },
	[VS_ERR_TAG] = { 4, 4 },
	[VS_ERR_COMM] = { 5, 5 },
	[VS_ERR_RANK] = { 6, 6 },
	[VS_ERR_REQUEST] = { 19, 7 },
	[VS_ERR_ROOT] = { 7, 8 },
	[VS_ERR_GROUP] = { 8, 9 },
	[VS_ERR_OP] = { 9, 10 },
	[VS_ERR_TOPOLOGY] = { 10, 11 },
	[VS_ERR_DIMS] = { 11, 12 },
	[VS_ERR_ARG] = { 12, 13 },
	[VS_ERR_UNKNOWN] = { 13, 14 },
	[VS_ERR_TRUNCATE] = { 14, 15 },
	[VS_ERR_OTHER] = { 15, 16 },
	[VS_ERR_INTERN] = { 16, 17 },
	[VS_ERR_PENDING] = { 18, 19 },
	[VS_ERR_IN_STATUS] = { 17, 18 },
	[VS_ERR_ACCESS] = { 20, 20 },
	[VS_ERR_AMODE] = { 21, 21 },
	[VS_ERR_ASSERT] = { 53, 22 },
	[VS_ERR_BAD_FILE] = { 22, 23 },
	[VS_ERR_BASE] = { 46, 24 },
	[VS_ERR_CONVERSION] = { 23, 25 },
	[VS_ERR_DISP] = { 52, 26 },
	[VS_ERR_DUP_DATAREP] = { 24, 27 },
	[VS_ERR_FILE_EXISTS] = { 25, 28 },
	[VS_ERR_FILE_IN_USE] = { 26, 29 },
	[VS_ERR_FILE] = { 27, 30 },
	[VS_ERR_INFO_KEY] = { 29, 31 },
	[VS_ERR_INFO_NOKEY] = { 31, 32 },
	[VS_ERR_INFO_VALUE] = { 30, 33 },
	[VS_ERR_INFO] = { 28, 34 },
	[VS_ERR_IO] = { 32, 35 },
	[VS_ERR_KEYVAL] = { 48, 36 },
	[VS_ERR_LOCKTYPE] = { 47, 37 },
	[VS_ERR_NAME] = { 33, 38 },
	[VS_ERR_NO_MEM] = { 34, 39 },
	[VS_ERR_NOT_SAME] = { 35, 40 },
	[VS_ERR_NO_SPACE] = { 36, 41 },
	[VS_ERR_NO_SUCH_FILE] = { 37, 42 },
	[VS_ERR_PORT] = { 38, 43 },
	[VS_ERR_QUOTA] = { 39, 44 },
	[VS_ERR_READ_ONLY] = { 40, 45 },
	[VS_ERR_RMA_ATTACH] = { 56, 69 },
	[VS_ERR_RMA_CONFLICT] = { 49, 46 },
	[VS_ERR_RMA_RANGE] = { 55, 68 },
	[VS_ERR_RMA_SHARED] = { 57, 71 },
	[VS_ERR_RMA_SYNC] = { 50, 47 },
	[VS_ERR_SERVICE] = { 41, 48 },
	[VS_ERR_SIZE] = { 51, 49 },
	[VS_ERR_SPAWN] = { 42, 50 },
	[VS_ERR_UNSUPPORTED_DATAREP] = { 43, 51 },
	[VS_ERR_UNSUPPORTED_OPERATION] = { 44, 52 },
	[VS_ERR_WIN] = { 45, 53 },
	[VS_ERR_RMA_FLAVOR] = { 58, 70 },
	[VS_ERR_PROC_ABORTED] = { 76, 74 },
	[VS_ERR_VALUE_TOO_LARGE] = { 77, 79 },
	[VS_ERR_SESSION] = { 75, 78 },
};

enum vs_mpi_error vs_abi_error(int code)
{
	if (!code)
		return VS_MPI_SUCCESS;
	if (vs_abi.name == VS_ABI_UNKNOWN)
		return VS_ERR_OTHER;
	/* MPICH keeps the class in the low bits under the standard ABI too. */
	if (vs_abi.name != VS_ABI_OPEN_MPI)
		code = code & MPICH_PROGRAMS_OWN ? -1 : code & MPICH_CLASS_MASK;
	if (vs_abi.name == VS_ABI_STANDARD)
		return code > 0 && code < VS_END_OF_mpi_error ? code : VS_ERR_OTHER;
	for (unsigned i = 1; i < VS_COUNT(classes); i++)
		if (code == (vs_abi.name == VS_ABI_MPICH ? classes[i].mpich : classes[i].open_mpi))
			return i;
	return VS_ERR_OTHER;
}
