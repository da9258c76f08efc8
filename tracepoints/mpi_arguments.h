/*
 * The arguments of an MPI call as a trace has them: integers, handles and addresses, and never what
 * a pointer leads to. Shared by the hooks, the recorder and the model.
 */
#ifndef VS_TRACEPOINTS_MPI_ARGUMENTS_H
#define VS_TRACEPOINTS_MPI_ARGUMENTS_H

#include "tracepoints/events.h"

#define VS_MAX_ARGUMENTS 13

/* In a rank's table of their values, the place of VS_NO_CONSTANT has the bits that a handle uses.
 */
enum vs_mpi_constant {
	VS_NO_CONSTANT,
#define VS_IN_ABI(name, ...) VS_CONSTANT_##name,
#define VS_HANDLE(name, ...) VS_CONSTANT_##name,
#include "tracepoints/mpi_constants.def"
#undef VS_IN_ABI
#undef VS_HANDLE
	VS_MPI_CONSTANTS
};

/* In that table: the library has no such constant. */
#define VS_LACKS_CONSTANT ((uint64_t)1 << 63)

struct vs_mpi_parameter {
	char letter;	  /* of mpi_parameters.def */
	const char *name; /* not terminated */
	int name_length;
};

struct vs_mpi_arguments {
	uint16_t count;
	int64_t values[VS_MAX_ARGUMENTS];
	uint32_t constants[VS_MAX_ARGUMENTS]; /* enum vs_mpi_constant */
};

/* Returns how many there are, which is 0 for an unknown function. */
uint16_t vs_mpi_parameters(unsigned function, struct vs_mpi_parameter found[VS_MAX_ARGUMENTS]);
/* "MPI_FLOAT"; NULL if it is none. */
const char *vs_mpi_constant_name(unsigned constant);

/* Keeps nothing of the words and bits that the caller did not pass. Async-signal-safe. */
void vs_mpi_read_arguments(struct vs_mpi_arguments *arguments, unsigned function, bool is_large,
			   const uint64_t *words, const uint64_t table[VS_MPI_CONSTANTS]);

#define VS_ARGUMENT_FIELDS(arguments) \
	.values = (arguments).values, .values_len = (arguments).count, \
	.constants = (arguments).constants, .constants_len = (arguments).count

#endif
