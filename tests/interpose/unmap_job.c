/* Scenes for unmap_test.cpp. Each prints the addresses that the test needs, one on a line. */
#include "tests/interpose/rig.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 1 << 22, UCM_EVENT_VM_UNMAPPED = 1 << 17 };

static struct ibv_pd *pd;
static size_t page;

static char *map(size_t pages)
{
	return mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static char *registered(char *addr, size_t length)
{
	MUST(ibv_reg_mr(pd, addr, length, 0));
	printf("%lu\n", (unsigned long)addr);
	return addr;
}

static void system_calls(void)
{
	char *first = registered(map(4), 4 * page), *second = registered(map(4), 4 * page);
	char *third = registered(map(4), 4 * page), *target = map(4);

	errno = EDOM;
	MUST(!munmap(first + page, page) && errno == EDOM);
	MUST(!madvise(second, 2 * page, MADV_DONTNEED));
	MUST(mremap(third, 4 * page, 3 * page, 0) == third);
	MUST(mremap(third, 3 * page, 3 * page, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
}

static void allocator(void)
{
	char *freed, *shrunk, *below, *on_heap;

	mallopt(M_MMAP_THRESHOLD, LARGE);
	freed = registered(malloc(LARGE), LARGE);
	shrunk = registered(malloc(LARGE), LARGE);
	/* Registering allocates too, and must find room below the block that is to be trimmed. */
	below = malloc(LARGE / 4);
	on_heap = malloc(LARGE / 2);
	free(below);
	registered(on_heap, LARGE / 2);
	errno = EDOM;
	free(freed);
	MUST(errno == EDOM);
	MUST(realloc(shrunk, LARGE / 2)); /* NOLINT(clang-analyzer-unix.Malloc): kept mapped */
	free(on_heap);			  /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void harmless(void)
{
	char *neighbours = map(3), *kept = registered(neighbours + page, page);
	char *former = map(1), *on_demand = map(1);

	MUST(!munmap(neighbours, page) && !munmap(kept + page, page));
	MUST(!madvise(kept, page, MADV_WILLNEED));
	MUST(munmap(kept + 1, page) && errno == EINVAL);
	MUST(!ibv_dereg_mr(ibv_reg_mr(pd, former, page, 0)) && !munmap(former, page));
	MUST(ibv_reg_mr(pd, on_demand, page, IBV_ACCESS_ON_DEMAND) && !munmap(on_demand, page));
	/* It stays mapped. */
	free(registered(malloc(2 * page), 2 * page));
}

static void overlapping(void)
{
	char *all = map(300);
	struct ibv_mr *mrs[200];

	for (size_t i = 0; i < 200; i++)
		mrs[i] = ibv_reg_mr(pd, all + i * 7 % 200 * page, 100 * page, 0);
	/* The region that is left begins at page 7. */
	for (size_t i = 0; i < 200; i++)
		MUST(i == 1 || !ibv_dereg_mr(mrs[i]));
	printf("%lu\n", (unsigned long)all);
	for (size_t i = 0; i < 300; i++)
		MUST(!munmap(all + i * page, page));
}

static char *volatile expected;
static volatile int seen_by_ucx;

static void ucx_saw(int type, void *event, void *unused)
{
	const struct {
		char *addr;
		size_t length;
	} *range = event;

	seen_by_ucx += expected >= range->addr && expected < range->addr + range->length;
}

static void listen_to_ucx(void)
{
	void *ucs = dlopen("libucs.so.0", RTLD_NOW | RTLD_LOCAL);
	int (*set_handler)(int, int, __typeof__(&ucx_saw), void *) =
		ucs ? dlsym(ucs, "ucm_set_event_handler") : NULL;

	MUST(set_handler && !set_handler(UCM_EVENT_VM_UNMAPPED, 0, ucx_saw, NULL));
}

/* Prints how often UCX heard of a munmap, and of the one inside free(). */
static void unmap_beside_ucx(bool ucx_first)
{
	char *mapped = map(1), *allocated;

	mallopt(M_MMAP_THRESHOLD, LARGE);
	allocated = malloc(LARGE);
	if (ucx_first)
		listen_to_ucx();
	MUST(ibv_reg_mr(pd, mapped, page, 0) && ibv_reg_mr(pd, allocated, LARGE, 0));
	if (!ucx_first)
		listen_to_ucx();
	expected = mapped;
	munmap(mapped, page);
	printf("%d\n", seen_by_ucx);
	seen_by_ucx = 0;
	expected = allocated;
	free(allocated);
	printf("%d\n", seen_by_ucx);
}

static void ucx_first(void)
{
	unmap_beside_ucx(true);
}

static void ucx_later(void)
{
	unmap_beside_ucx(false);
}

int main(int argc, char **argv)
{
	page = (size_t)getpagesize();
	pd = make_rig(0).pd;
	setvbuf(stdout, NULL, _IONBF, 0);
	return PLAY(argv[1], SCENE(system_calls), SCENE(allocator), SCENE(harmless),
		    SCENE(overlapping), SCENE(ucx_first), SCENE(ucx_later));
}
