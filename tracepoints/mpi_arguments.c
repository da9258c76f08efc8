#include "tracepoints/mpi_arguments.h"

#include <string.h>

static const char *const parameters[VS_MPI_FUNCTIONS] = {
#define VS_TAKES(name, list) [VS_MPI_##name] = (list),
#include "tracepoints/mpi_parameters.def"
};

static const struct {
	const char *name;
	char letter;
} constants[VS_MPI_CONSTANTS] = {
	{ NULL, 0 },
#define VS_IN_ABI(name, letter, ...) { "MPI_" #name, letter },
#define VS_HANDLE(name, letter, ...) { "MPI_" #name, letter },
#include "tracepoints/mpi_constants.def"
};

uint16_t vs_mpi_parameters(unsigned function, struct vs_mpi_parameter found[VS_MAX_ARGUMENTS])
{
	const char *at = function < VS_MPI_FUNCTIONS ? parameters[function] : NULL;
	uint16_t count = 0;

	while (at && *at && count < VS_MAX_ARGUMENTS) {
		const char *name = at + strlen("i:");
		size_t length = strcspn(name, " ");

		found[count++] = (struct vs_mpi_parameter){ *at, name, (int)length };
		at = name + length + (name[length] == ' ');
	}
	return count;
}

const char *vs_mpi_constant_name(unsigned constant)
{
	return constant < VS_MPI_CONSTANTS ? constants[constant].name : NULL;
}

static int64_t value_of(uint64_t word, char letter, bool is_large, uint64_t handle_bits)
{
	if (strchr("irg", letter) || (letter == 'c' && !is_large))
		return (int32_t)word;
	return (int64_t)(strchr("tmwGOIEqS", letter) ? word & handle_bits : word);
}

static enum vs_mpi_constant constant_for(int64_t value, char letter, const uint64_t *table)
{
	for (unsigned i = 1; table[VS_NO_CONSTANT] && i < VS_MPI_CONSTANTS; i++)
		if (constants[i].letter == letter && table[i] == (uint64_t)value)
			return i;
	return VS_NO_CONSTANT;
}

void vs_mpi_read_arguments(struct vs_mpi_arguments *arguments, unsigned function, bool is_large,
			   const uint64_t *words, const uint64_t table[VS_MPI_CONSTANTS])
{
	struct vs_mpi_parameter each[VS_MAX_ARGUMENTS];

	arguments->count = vs_mpi_parameters(function, each);
	for (unsigned i = 0; i < arguments->count; i++) {
		arguments->values[i] = value_of(words[i], each[i].letter, is_large,
						table[VS_NO_CONSTANT] ?: UINT32_MAX);
		arguments->constants[i] = constant_for(arguments->values[i], each[i].letter, table);
	}
}
