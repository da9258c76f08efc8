/*
 * verbscope-gather SECONDS: how `verbscope doctor` reaches the other ranks of a launcher. Each rank
 * gives one card on stdin, and rank 0 gets them all on stdout, in the order of the ranks. It fails
 * unless all ranks come within SECONDS.
 */
#include "base/clock.h"
#include "transport/boot/boot.h"

#include <stdio.h>
#include <stdlib.h>

#define WAIT_MS 100

static bool meet(uint64_t patience_ns)
{
	uint64_t start = vs_now();

	vs_boot.launcher->enter_fence();
	while (!vs_boot.launcher->fence_passed(WAIT_MS))
		if (vs_now() - start > patience_ns)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	char card[VS_MAX_CARD];
	size_t size = argc == 2 ? fread(card, 1, sizeof(card), stdin) : 0;
	uint64_t patience_ns;

	if (!size || getchar() != EOF) {
		fputs("verbscope-gather is run by `verbscope doctor`, not by hand\n", stderr);
		return EXIT_FAILURE;
	}
	patience_ns = strtoull(argv[1], NULL, 10) * VS_SECOND;
	vs_boot_start();
	if (!vs_boot.launcher)
		return EXIT_FAILURE;
	vs_boot.launcher->publish(card, size);
	if (!meet(patience_ns))
		return EXIT_FAILURE;
	for (int rank = 0; !vs_boot.rank && rank < vs_boot.size; rank++) {
		vs_boot.launcher->fetch(rank, card, size);
		fwrite(card, 1, size, stdout);
	}
	fflush(stdout);
	/* A launcher may drop the cards of ranks that have left. */
	if (meet(patience_ns))
		vs_boot_finish();
	return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
