/* A program that links neither verbs nor MPI, and gets at them in the ways that real jobs do. */
#include "tests/interpose/rig.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

static char **arguments;

static void *load(void)
{
	void *library = dlopen(arguments[2], RTLD_NOW | RTLD_LOCAL);

	MUST(library);
	return library;
}

/* loader plug_in LIBRARY ARGUMENT: runs the library's main(), as UCX and Python load theirs. */
static void plug_in(void)
{
	int (*run)(int, char **) = dlsym(load(), "main");

	MUST(run && !run(arguments[3] ? 2 : 1, arguments + 2));
}

/*
 * loader in_a_gap LIBRARY ARGUMENT OTHER: the same, with the library between two segments of the
 * other. The kernel leaves such a gap in the loader of RHEL 8.
 */
static void in_a_gap(void)
{
	const uintptr_t step = 64 << 10, size = 2 << 20;
	void *other = dlopen(arguments[4], RTLD_NOW);
	uintptr_t gap, at;

	MUST(other);
	gap = ((uintptr_t)dlsym(other, "before_the_gap") & -step) + 2 * step;
	MUST(!munmap((void *)gap, size));
	/* Addresses are given out from the top, so this fills all that would come first. */
	do
		at = (uintptr_t)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (at >= gap + size && at != (uintptr_t)MAP_FAILED);
	MUST((uintptr_t)dlsym(load(), "main") - gap < size);
	plug_in();
}

#define LATE(name) ((__typeof__(&(name)))dlvsym(verbs, #name, "IBVERBS_1.1"))

/* loader by_version LIBIBVERBS: as NCCL does. */
static void by_version(void)
{
	void *verbs = load();
	struct rig rig = { .context = LATE(ibv_open_device)(LATE(ibv_get_device_list)(NULL)[0]) };
	struct ibv_qp_init_attr attr;

	rig.pd = LATE(ibv_alloc_pd)(rig.context);
	rig.cq = LATE(ibv_create_cq)(rig.context, 4, NULL, NULL, 0);
	attr = shape(rig.cq);
	rig.qp = LATE(ibv_create_qp)(rig.pd, &attr);
	round_trip(&rig, 1);
	MUST(!dlerror());
	/* The preload has a hook of this name, but the library has no such function. */
	MUST(!LATE(ibv_resize_cq) && dlerror());
	MUST(!dlvsym(verbs, "ibv_alloc_pd", "IBVERBS_0.9") && dlerror());
}

int main(int argc, char **argv)
{
	arguments = argv;
	return PLAY(argv[1], SCENE(plug_in), SCENE(in_a_gap), SCENE(by_version));
}
