/* mpi-strain SCENARIO NUMBER... runs each in turn. */
#include "tests/mpi/jobs/strain/strain.h"

#define NAMED(function) \
	{ \
#function, function \
	}

static const struct {
	const char *name;
	scenario *run;
} scenarios[] = { NAMED(all_to_all), NAMED(flood),    NAMED(split),	    NAMED(withdraw),
		  NAMED(threads),    NAMED(missing),  NAMED(converge),	    NAMED(huge),
		  NAMED(remap),	     NAMED(forks),    NAMED(puts_and_gets), NAMED(locks),
		  NAMED(atomics),    NAMED(attach),   NAMED(passive),	    NAMED(stopped),
		  NAMED(family),     NAMED(strangers) };

char *program;

static uint64_t word(uint64_t seed, size_t place)
{
	return (seed << 32) + seed + place * 0x9e3779b97f4a7c15ULL;
}

void *fill(void *buffer, size_t bytes, uint64_t seed)
{
	for (size_t i = 0; i < bytes / sizeof(seed); i++)
		((uint64_t *)buffer)[i] = word(seed, i);
	return buffer;
}

bool holds(const void *buffer, size_t bytes, uint64_t seed)
{
	size_t i = 0;

	while (i < bytes / sizeof(seed) && ((const uint64_t *)buffer)[i] == word(seed, i))
		i++;
	return i == bytes / sizeof(seed);
}

int main(int argc, char **argv)
{
	int level, done = 0;
	MPI_Comm parent;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	CHECK(level == MPI_THREAD_MULTIPLE);
	program = *argv;
	MPI_Comm_get_parent(&parent);
	if (parent != MPI_COMM_NULL) {
		be_child(parent, argv + 1);
		return MPI_Finalize();
	}
	for (int at = 1; at + 1 < argc; at += 2) {
		for (int i = 0; i < COUNT(scenarios); i++) {
			if (!strcmp(argv[at], scenarios[i].name)) {
				scenarios[i].run(strtol(argv[at + 1], NULL, 0));
				done++;
			}
		}
	}
	CHECK(done && 2 * done == argc - 1);
	MPI_Reduce(&(int){ 1 }, &done, 1, MPI_INT, MPI_SUM, 0, WORLD);
	if (!rank_in(WORLD))
		printf("%d ranks passed\n", done);
	return MPI_Finalize();
}
