// gloo-ring FOLDER events|polls [LATE_RANK]: sums over Gloo's ibverbs transport, as rank $RANK of
// $WORLD_SIZE. The ranks meet through files in FOLDER. LATE_RANK never joins round 5.
#include <gloo/allreduce_ring.h>
#include <gloo/barrier_all_to_all.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

#include <cstdio>
#include <unistd.h>

constexpr int ROUNDS = 20, COUNT = 1000;

static int number_in(const char *variable)
{
	return getenv(variable) ? std::stoi(getenv(variable)) : 0;
}

static void run(const std::string &folder, bool polls, int late)
{
	namespace ibverbs = gloo::transport::ibverbs;
	int rank = number_in("RANK"), size = number_in("WORLD_SIZE");
	auto device = ibverbs::CreateDevice({ "", 1, number_in("GID_INDEX") });
	auto context = std::make_shared<gloo::rendezvous::Context>(rank, size);
	gloo::rendezvous::FileStore store(folder);
	std::vector<long> values(COUNT);
	long total = 0;

	context->setTimeout(std::chrono::seconds(number_in("PATIENCE_S") ?: 300));
	context->connectFullMesh(store, device);
	for (int peer = 0; polls && peer < size; peer++)
		if (peer != rank)
			context->getPair(peer)->setSync(true, true);

	gloo::AllreduceRing<long> sum(context, { values.data() }, COUNT);
	gloo::BarrierAllToAll barrier(context);

	for (int round = 0; round < ROUNDS; round++) {
		values.assign(COUNT, rank + round);
		if (rank == late && round == 5)
			sleep(1000); // LATE
		sum.run();
		total += values.back();
	}
	barrier.run();
	if (!rank)
		printf("total %ld\n", total);
	// Gloo's algorithms do not wait for their last sends, and abort if they are destroyed
	// first.
	store.set("done" + std::to_string(rank), { 1 });
	for (int peer = 0; peer < size; peer++)
		store.wait({ "done" + std::to_string(peer) });
	exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	run(argv[1], std::string(argv[2]) == "polls", argc > 3 ? std::stoi(argv[3]) : -1);
}
