/*
 * steady-job RATE SECONDS: makes so many posts and completions a second, on a device that does
 * nothing. Prints the rate that it reached, and its own CPU time in seconds.
 */
#include "base/clock.h"
#include "tests/bench/idle_device.h"

#include <time.h>
#include <unistd.h>

enum { PAIRS = 500, NAP_US = 200 };

int main(int argc, char **argv)
{
	struct rig rig = { .context = open_idle_device() };
	double rate = argc == 3 ? strtod(argv[1], NULL) : 0, events = 0, elapsed = 0;
	double seconds = argc == 3 ? strtod(argv[2], NULL) : 0;
	uint64_t start = vs_now();

	MUST(rate > 0 && seconds > 0);
	make_queues(&rig);
	fill_lists(rig.qp->qp_num);
	while (elapsed < seconds) {
		if (events <= elapsed * rate) {
			post(&rig, 1, PAIRS);
			poll_for(&rig, 1, PAIRS);
			events += 2 * PAIRS;
		} else {
			usleep(NAP_US);
		}
		elapsed = (double)(vs_now() - start) / (double)VS_SECOND;
	}
	printf("rate: %f\nCPU: %f\n", events / elapsed, (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
