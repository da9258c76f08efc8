// gloo-ring events|polls: sums over Gloo's ibverbs transport. rounds.h says what else it reads.
#include "tests/nccl/jobs/rounds.h"

#include <gloo/allreduce_ring.h>
#include <gloo/barrier_all_to_all.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

constexpr int COUNT = 1000;

static void run(bool polls)
{
	namespace ibverbs = gloo::transport::ibverbs;
	int rank = own_rank(), size = rank_count();
	auto device = ibverbs::CreateDevice({ "", 1, number_in("GID_INDEX", 0) });
	auto context = std::make_shared<gloo::rendezvous::Context>(rank, size);
	gloo::rendezvous::FileStore store(meeting_folder());
	std::vector<long> values(COUNT);
	long total = 0;

	context->setTimeout(std::chrono::seconds(number_in("PATIENCE_S", 300)));
	context->connectFullMesh(store, device);
	for (int peer = 0; polls && peer < size; peer++)
		if (peer != rank)
			context->getPair(peer)->setSync(true, true);

	gloo::AllreduceRing<long> sum(context, { values.data() }, COUNT);
	gloo::BarrierAllToAll barrier(context);

	for (int round = 0; has_round(round); round++) {
		values.assign(COUNT, rank + round);
		sum.run();
		total += values.back();
	}
	barrier.run();
	if (!rank)
		printf("total %ld\n", total);
	// An algorithm aborts if it is destroyed before its last sends have completed.
	store.set("done" + std::to_string(rank), { 1 });
	for (int peer = 0; peer < size; peer++)
		store.wait({ "done" + std::to_string(peer) });
	exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	run(std::string(argv[1]) == "polls");
}
