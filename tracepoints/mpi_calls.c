#include "tracepoints/mpi_calls.h"

static const struct vs_mpi_info calls[] = {
#define VS_MPI(name, kind, variety, arguments) \
	{ "MPI_" #name, VS_KIND_##kind, VS_IS_##variety, arguments },
#define VS_MPI_C VS_MPI
#include "tracepoints/mpi_calls.def"
	{ "an unknown MPI call", VS_KIND_OPAQUE, VS_IS_NONE, "" },
};

const struct vs_mpi_info *vs_mpi_info(unsigned function)
{
	return &calls[function < VS_MPI_FUNCTIONS ? function : VS_MPI_FUNCTIONS];
}

bool vs_mpi_blocks(const struct vs_mpi_info *info)
{
	switch (info->kind) {
	case VS_KIND_MESSAGE_INIT:
	case VS_KIND_START:
	case VS_KIND_CANCEL:
	case VS_KIND_REQUEST_FREE:
	case VS_KIND_ABORT:
	case VS_KIND_ATTACH:
	case VS_KIND_LOCAL:
	case VS_KIND_CONVERTER:
		return false;
	case VS_KIND_COLLECTIVE_INIT:
	case VS_KIND_ACCESS: /* a library may take the lock only now */
		return true;
	default:
		return !vs_mpi_polls(info) && !vs_mpi_takes(info, 'q');
	}
}

int vs_mpi_function_named(const char *symbol)
{
	symbol += *symbol == 'p' || *symbol == 'P';
	for (unsigned i = 0; !strncasecmp(symbol, "mpi_", 4) && i < VS_MPI_FUNCTIONS; i++) {
		const char *name = vs_mpi_info(i)->name, *rest = symbol + strlen(name);

		if (!strncasecmp(symbol, name, strlen(name)) &&
		    (!rest[strspn(rest, "_")] || !strcmp(rest, "_c") || !strncmp(rest, "_f08", 4)))
			return (int)i;
	}
	return -1;
}
