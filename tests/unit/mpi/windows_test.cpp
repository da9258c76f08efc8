// Windows on made-up events: ranges, conflicts, locks and epochs.
#include "tests/unit/job.hpp"

namespace
{

using vs::ANY;
using vs::format;

// The trace's numbers of the window, and of MPI_INT in mpi_types.def.
constexpr int WINDOW = 3, INT = 9;

vs::Call on_window(const std::string &function)
{
	return vs::collective(function, format("site=6 comm=%d", WINDOW));
}

// Of `count` ints. Each call has a buffer of its own.
vs::Call access(const std::string &function, int target, long long displacement, int count = 1,
		const std::string &more = "")
{
	static int calls;
	const char *side = function == "MPI_Get" ? "recv" : "send";

	return { format("mpi_access function=%s site=7 comm=%d target=%d displacement=%lld "
			"bytes=%d count=%d type=1 %s_type=1 %s_count=%d %s_buffer=%d ",
			function.c_str(), WINDOW, target, displacement, 4 * count, count, side,
			side, count, side, 4096 * ++calls) +
			 more,
		 "" };
}

vs::Call epoch(const std::string &function, int target = ANY, const std::string &more = "")
{
	return { format("mpi_epoch function=MPI_Win_%s site=8 comm=%d target=%d ", function.c_str(),
			WINDOW, target) +
			 more,
		 "" };
}

const char *const EXCLUSIVE = "exclusive=1";

struct WindowJob : vs::Job {
	int count;

	// Each rank exposes 8 ints, or with a `unit` of 0 nothing yet. `late` does not return.
	explicit WindowJob(int size, int unit = 4, int late = -1) : Job(size), count(size)
	{
		for (int rank = 0; rank < count; rank++)
			event(rank, format("mpi_type type=1 basic=%d size=4 extent=4 true_extent=4 "
					   "signature=%d,4,1 layout=%d,4,1,0,0",
					   INT, INT, INT))
				.block(rank, vs::collective("MPI_Win_create"));
		for (int rank = 0; rank < count; rank++)
			if (rank != late)
				expose(rank, unit);
	}

	void expose(int rank, int unit)
	{
		event(rank, format("mpi_comm comm=%d function=MPI_Win_create parent=1 parent_seq=1 "
				   "rank=%d members=0,%d,1",
				   WINDOW, rank, count));
		event(rank, format("mpi_window comm=%d size=%d unit=%d", WINDOW, 8 * unit, unit))
			.leave(rank);
	}

	WindowJob &fence()
	{
		all(on_window("MPI_Win_fence"));
		return *this;
	}

	Job &hold(int rank, int target, const std::string &type)
	{
		return call(rank, epoch("lock", target, type))
			.call(rank, access("MPI_Put", target, rank))
			.call(rank, epoch("flush", target));
	}

	Job &group(int rank, const std::string &function, int peer, int turn)
	{
		return call(rank, epoch(function, ANY, format("peers=%d turns=%d", peer, turn)));
	}
};

std::string between_fences(const std::vector<std::pair<int, vs::Call>> &calls)
{
	WindowJob job(3);

	job.fence();
	for (const auto &[rank, call] : calls)
		job.call(rank, call);
	return job.fence().finish().says();
}

TEST(Ranges, EndAtTheLastByte)
{
	EXPECT_EQ(between_fences({ { 1, access("MPI_Put", 0, 6, 2) } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, access("MPI_Put", 0, 7, 2) } }),
		  "failed: rma-access/out-of-range 1");
	EXPECT_EQ(between_fences({ { 2, access("MPI_Get", 0, -1) } }),
		  "failed: rma-access/out-of-range 2");
	EXPECT_EQ(between_fences({ { 1, access("MPI_Put", 0, 99, 0) } }), "healthy");
	for (long long wild : { 1LL << 57, 1LL << 62, -(1LL << 62) })
		EXPECT_EQ(between_fences({ { 1, access("MPI_Put", 0, wild) } }),
			  "failed: rma-access/out-of-range 1");
}

TEST(Ends, MayTakeMoreThanIsGivenButNotLess)
{
	auto with = [](const char *function, const char *origin) {
		return between_fences({ { 1, access(function, 0, 0, 4, origin) } });
	};

	EXPECT_EQ(with("MPI_Put", "send_count=5"), "failed: message-truncated 1");
	EXPECT_EQ(with("MPI_Put", "send_count=3"), "healthy");
	EXPECT_EQ(with("MPI_Get", "recv_count=3"), "failed: message-truncated 1");
	EXPECT_EQ(with("MPI_Get", "recv_count=5"), "healthy");
}

TEST(Conflicts, NeedBytesThatAreWritten)
{
	const vs::Call put = access("MPI_Put", 0, 0, 4, "send_count=2");

	EXPECT_EQ(between_fences({ { 1, put }, { 2, access("MPI_Put", 0, 2) } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, put }, { 2, access("MPI_Put", 0, 1) } }),
		  "failed: rma-access/conflict 1,2");
}

TEST(Conflicts, MayHaveBeenFlushedInACallback)
{
	for (bool calls_back : { false, true }) {
		WindowJob job(2);

		job.call(0, epoch("lock", 1)).call(0, access("MPI_Put", 1, 0));
		if (calls_back)
			job.event(0, "mpi_callback function=MPI_Win_flush");
		job.call(0, access("MPI_Get", 1, 0)).call(0, epoch("unlock", 1));
		EXPECT_EQ(job.finish().says(),
			  calls_back ? "healthy" : "failed: rma-access/conflict 0");
	}
}

TEST(Accesses, MustEndBeforeTheirWindow)
{
	WindowJob job(2);

	job.fence().call(1, access("MPI_Put", 0, 0));
	job.all(on_window("MPI_Win_free"));
	EXPECT_EQ(job.finish().says(), "failed: mpi-error/epoch 1");
}

TEST(Ranges, OutlastAnEmptyRegionInsideThem)
{
	WindowJob job(2, 0);

	for (const char *region : { "base=1000 size=8", "base=1004 size=0", "base=1004 size=-1" })
		job.event(1, format("mpi_attach comm=%d %s", WINDOW, region));
	job.fence().call(0, access("MPI_Put", 1, 1000));
	EXPECT_EQ(job.fence().finish().says(), "healthy");
}

TEST(Ranges, BlameTheOriginForTheTargetsCrash)
{
	WindowJob job(2);

	job.fence().call(0, access("MPI_Put", 1, 0, 32));
	job.fence().pass(0.1).ends(1, "status=11").block(0, on_window("MPI_Win_free")).time_out();
	EXPECT_EQ(job.says(), "hung: rma-access/out-of-range 0");
	EXPECT_EQ(job.root("confidence"), "proven");
}

TEST(Ranges, AreCheckedThoughTheTargetReturnsLate)
{
	WindowJob job(2, 4, 1);

	job.call(0, epoch("lock", 1)).call(0, access("MPI_Put", 1, 8)).call(0, epoch("unlock", 1));
	job.expose(1, 4);
	EXPECT_EQ(job.finish().says(), "failed: rma-access/out-of-range 0");
}

std::string on_dynamic_window(long long address, bool detaches, bool loses)
{
	WindowJob job(2, 0);

	job.event(1, format("mpi_attach comm=%d base=1000 size=8", WINDOW));
	if (detaches)
		job.event(1, format("mpi_attach comm=%d base=1000 size=-1", WINDOW));
	job.lose(1, loses);
	job.fence();
	job.call(0, access("MPI_Put", 1, address));
	return job.fence().finish().says();
}

TEST(Ranges, OfADynamicWindowAreWhatIsAttached)
{
	EXPECT_EQ(on_dynamic_window(1004, false, false), "healthy");
	EXPECT_EQ(on_dynamic_window(1005, false, false), "failed: rma-access/out-of-range 0");
	EXPECT_EQ(on_dynamic_window(1004, true, false), "failed: rma-access/out-of-range 0");
	EXPECT_EQ(on_dynamic_window(1005, false, true), "healthy");
}

TEST(Conflicts, NeedAWriteThatIsNotAtomicOnBothSides)
{
	const vs::Call put = access("MPI_Put", 0, 2, 2), get = access("MPI_Get", 0, 3);
	const vs::Call sum = access("MPI_Accumulate", 0, 3, 1, "op=MPI_SUM");
	const std::string conflict = "failed: rma-access/conflict 1,2";

	EXPECT_EQ(between_fences({ { 1, put }, { 2, put } }), conflict);
	EXPECT_EQ(between_fences({ { 1, put }, { 2, get } }), conflict);
	EXPECT_EQ(between_fences({ { 1, sum }, { 2, put } }), conflict);
	EXPECT_EQ(between_fences({ { 1, sum }, { 2, get } }), conflict);
	EXPECT_EQ(between_fences({ { 1, get }, { 2, get } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, sum }, { 2, sum } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, put }, { 2, access("MPI_Put", 0, 4) } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, put }, { 2, access("MPI_Put", 1, 2) } }), "healthy");
	EXPECT_EQ(between_fences({ { 1, put }, { 1, put } }), "healthy");
}

TEST(Conflicts, EndAtAFenceEvenOneThatIsLost)
{
	for (bool is_lost : { false, true }) {
		WindowJob job(2);

		job.fence().call(1, access("MPI_Put", 0, 0));
		if (is_lost)
			job.lose(1, 2);
		else
			job.fence();
		job.call(1, access("MPI_Get", 0, 0));
		EXPECT_EQ(job.fence().finish().says(), "healthy");
	}
}

TEST(Conflicts, AreFoundAmongManyAccesses)
{
	WindowJob job(2);

	job.fence();
	for (int i = 0; i < 9000; i++)
		job.call(0, access("MPI_Accumulate", 1, i % 8, 1, "op=MPI_SUM"));
	job.call(1, access("MPI_Put", 1, 5));
	EXPECT_EQ(job.fence().finish().says(), "failed: rma-access/conflict 0,1");
}

std::string under_locks(const std::string &type, const std::string &between)
{
	WindowJob job(3);

	job.call(1, epoch("lock", 0, type)).call(1, access("MPI_Put", 0, 0));
	if (!between.empty())
		job.call(1, epoch(between, 0));
	job.call(2, epoch("lock", 0, type)).call(2, access("MPI_Put", 0, 0));
	return job.call(1, epoch("unlock", 0)).call(2, epoch("unlock", 0)).finish().says();
}

TEST(Conflicts, UnderLocksNeedBothToBeSharedAndOpen)
{
	EXPECT_EQ(under_locks("", ""), "failed: rma-access/conflict 1,2");
	EXPECT_EQ(under_locks("", "flush_local"), "failed: rma-access/conflict 1,2");
	EXPECT_EQ(under_locks("", "flush"), "healthy");
	EXPECT_EQ(under_locks(EXCLUSIVE, ""), "healthy");
}

TEST(Conflicts, NeedOnePostOfTheTarget)
{
	for (bool posts_once : { true, false }) {
		WindowJob job(3);

		job.call(0, epoch("post", ANY,
				  posts_once ? "peers=1,2 turns=1,1" : "peers=1 turns=1"));
		for (int origin : { 1, 2 })
			job.group(origin, "start", 0, 1).call(origin, access("MPI_Put", 0, 0));
		job.call(1, epoch("complete"));
		if (!posts_once)
			job.call(0, epoch("wait")), job.group(0, "post", 2, 1);
		job.call(2, epoch("complete")).call(0, epoch("wait"));
		EXPECT_EQ(job.finish().says(),
			  posts_once ? "failed: rma-access/conflict 1,2" : "healthy");
	}
}

TEST(Locks, MakeACycleInWhicheverCallTheLibraryTakesThem)
{
	for (const char *stuck_in : { "lock", "flush", "unlock" }) {
		WindowJob job(3);

		job.hold(1, 0, EXCLUSIVE)
			.block(1, vs::recv(2, 0))
			.block(0, vs::collective("MPI_Barrier"));
		if (stuck_in != std::string("lock"))
			job.call(2, epoch("lock", 0)).call(2, access("MPI_Get", 0, 5));
		EXPECT_EQ(job.block(2, epoch(stuck_in, 0)).time_out().says(),
			  "hung: deadlock/cycle 1,2");
		EXPECT_EQ(job.root("confidence"), "proven");
	}
}

TEST(Locks, OutliveTheRing)
{
	WindowJob job(3);

	job.drop(1, 1000).event(
		1, format("mpi_lock_held function=MPI_Win_lock site=8 comm=%d target=0 exclusive=1",
			  WINDOW));
	job.block(1, vs::recv(2, 0)).block(0, vs::recv(2, 1)).block(2, epoch("lock", 0));
	EXPECT_EQ(job.time_out().says(), "hung: deadlock/cycle 1,2");
}

TEST(Locks, AreNoCycleWhileTheirTargetComputes)
{
	WindowJob job(3);

	for (int rank : { 1, 2 })
		job.call(rank, epoch("lock", 0, EXCLUSIVE))
			.call(rank, access("MPI_Put", 0, 0))
			.block(rank, epoch("unlock", 0));
	EXPECT_EQ(job.time_out().says(), "hung: rank-stalled/running 0");
}

TEST(Locks, LeadToAHolderThatSleepsOrHasFinalized)
{
	for (bool finalizes : { false, true }) {
		WindowJob job(2);

		job.hold(1, 0, "").block(0, epoch("lock", 0, EXCLUSIVE));
		if (finalizes)
			job.finalize(1);
		EXPECT_EQ(job.time_out({ { 1, 'S' } }).says(),
			  finalizes ? "hung: unmatched-epoch 1" : "hung: rank-stalled/sleeping 1");
	}
}

TEST(Epochs, BothStartingFirstIsACycle)
{
	WindowJob job(2);

	for (int rank : { 0, 1 })
		job.group(rank, "post", !rank, 1), job.group(rank, "start", !rank, 1);
	job.all(epoch("complete")).all(epoch("wait"));
	for (int rank : { 0, 1 })
		job.group(rank, "start", !rank, 2).block(rank, epoch("complete"));
	EXPECT_EQ(job.time_out().says(), "hung: deadlock/cycle 0,1");
}

TEST(Epochs, SayNothingOfAPostThatMayBeLost)
{
	WindowJob job(2);

	job.group(0, "start", 1, 1).block(0, epoch("complete")).lose(1, 2).finalize(1);
	EXPECT_EQ(job.time_out().verdict()["findings"].at(0)["kind"].str(), "unexplained");
}

TEST(Epochs, OfAnOlderReleaseAreABlindSpot)
{
	vs::Job job(2);

	job.all(vs::other("MPI_Win_create"))
		.block(0, vs::other("MPI_Win_fence"))
		.block(1, vs::other("MPI_Win_wait"));
	EXPECT_EQ(job.time_out().verdict()["findings"].at(0)["kind"].str(), "unexplained");
	EXPECT_TRUE(vs::contains(job.verdict()["coverage"]["blind_spots"].dump(), "one-sided"));
}

} // namespace
