/*
 * verbscope-fabric ib|iwarp|mlx5 [FAULT]...
 *
 * Makes a fabric of the empty segment that the environment names. `verbscope` creates and holds the
 * segment, and runs this before the job.
 */
#include "transport/softdev/setup/spec.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

static int fail(const char *why)
{
	fprintf(stderr, "verbscope: %s\n", why);
	return EXIT_FAILURE;
}

/* Counted here, because a launcher may bind each rank to a single one. */
static unsigned count_cpus(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
	return (unsigned)CPU_COUNT(&allowed);
}

static void make_nodes(struct vs_fabric *fabric)
{
	pthread_mutexattr_t robust;

	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	for (unsigned slot = 0; slot < VS_MAX_NODES; slot++)
		pthread_mutex_init(&fabric->nodes[slot].life, &robust);
}

int main(int argc, char **argv)
{
	const char *name = getenv(VS_ENV_FABRIC);
	struct vs_fabric *fabric;
	struct shmid_ds segment;
	struct rlimit memlock;
	char *token;
	int id;

	if (argc < 2 || !name || !strchr(name, ':'))
		return fail("this program is for `verbscope soft` to run");
	if (argc - 2 > VS_MAX_FAULTS)
		return fail("a run takes at most 32 faults");
	id = (int)strtol(name, &token, 10);
	fabric = shmat(id, NULL, 0);
	if (fabric == MAP_FAILED || shmctl(id, IPC_STAT, &segment) ||
	    segment.shm_segsz < 2 * sizeof(*fabric) || segment.shm_cpid != getppid())
		return fail("cannot map the software device's memory");
	for (int i = 2; i < argc; i++)
		if (!vs_read_fault(argv[i], &fabric->faults[fabric->fault_count++]))
			return EXIT_FAILURE;
	make_nodes(fabric);
	getrlimit(RLIMIT_MEMLOCK, &memlock);
	fabric->memlock = memlock.rlim_cur;
	fabric->cpus = count_cpus();
	fabric->iwarp = !strcmp(argv[1], "iwarp");
	fabric->mlx5 = !strcmp(argv[1], "mlx5");
	fabric->size = segment.shm_segsz;
	fabric->token = strtoull(token + 1, NULL, 10);
	fabric->magic = VS_FABRIC_MAGIC;
	return EXIT_SUCCESS;
}
