/* Tells the three ABIs apart, and translates their constants. */
#include "interpose/mpi/library.h"

#include "interpose/process.h"
#include "interpose/resolve.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define MPICH_CLASS_MASK 0x7f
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

static enum vs_mpi_error mpich_error(int code)
{
	static const uint8_t from_root_on[] = { VS_ERR_ROOT,	 VS_ERR_GROUP,	   VS_ERR_OP,
						VS_ERR_TOPOLOGY, VS_ERR_DIMS,	   VS_ERR_ARG,
						VS_ERR_UNKNOWN,	 VS_ERR_TRUNCATE,  VS_ERR_OTHER,
						VS_ERR_INTERN,	 VS_ERR_IN_STATUS, VS_ERR_PENDING,
						VS_ERR_REQUEST };
	unsigned class = (unsigned)code & MPICH_CLASS_MASK;

	if (class && class <= VS_ERR_RANK)
		return class;
	class -= VS_ERR_RANK + 1;
	return class < VS_COUNT(from_root_on) ? from_root_on[class] : VS_ERR_OTHER;
}

enum vs_mpi_error vs_abi_error(int code)
{
	if (!code)
		return VS_MPI_SUCCESS;
	if (vs_abi.name == VS_ABI_MPICH)
		return mpich_error(code);
	/* MPICH keeps the class in the low bits under the standard ABI too. */
	if (vs_abi.name == VS_ABI_STANDARD && code > MPICH_CLASS_MASK)
		code &= MPICH_CLASS_MASK;
	if (vs_abi.name == VS_ABI_UNKNOWN || code <= 0 || code >= VS_END_OF_mpi_error)
		return VS_ERR_OTHER;
	if (vs_abi.name == VS_ABI_OPEN_MPI && code >= VS_ERR_PENDING)
		return code == VS_ERR_PENDING ? VS_ERR_IN_STATUS : VS_ERR_PENDING;
	return code;
}
