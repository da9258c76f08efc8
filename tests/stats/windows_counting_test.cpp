// Windows and files in the figures, on scripted events.
#include "tests/stats/scripted.hpp"

using vs::columns, vs::figures_of, vs::format;

namespace
{

constexpr int RANKS = 2, OWN = 3;

void make(vs::Job &job, const std::string &function, int comm, int serial = 1)
{
	for (int rank = 0; rank < RANKS; rank++)
		job.block(rank, vs::collective(function));
	for (int rank = 0; rank < RANKS; rank++)
		job.event(rank,
			  format("mpi_comm comm=%d function=%s parent=1 parent_seq=%d rank=%d "
				 "members=0,%d,1 site=3",
				 comm, function.c_str(), serial, rank, RANKS))
			.leave(rank);
}

vs::Call on_own(const std::string &event, const std::string &function, const std::string &more)
{
	return { format("%s function=%s comm=%d %s", event.c_str(), function.c_str(), OWN,
			more.c_str()),
		 "" };
}

vs::Call epoch(const std::string &function)
{
	return on_own("mpi_epoch", function, "target=1 exclusive=1");
}

vs::Call collective(const std::string &function, int comm = OWN)
{
	return vs::collective(function, format("comm=%d", comm));
}

long long milliseconds(const vs::Json &table, const std::string &key)
{
	return table.at(0)[key].num() / 1000000;
}

} // namespace

TEST(WindowCounting, AccessesFollowTheirData)
{
	vs::Job job(RANKS);

	make(job, "MPI_Win_create", OWN);
	job.all(collective("MPI_Win_fence"));
	job.call(0, on_own("mpi_access", "MPI_Put", "target=1 bytes=100"));
	job.call(0, on_own("mpi_access", "MPI_Get", "target=1 bytes=20"));
	job.call(0, on_own("mpi_access", "MPI_Accumulate", "target=1 bytes=4 op=MPI_SUM"));
	job.call(0, on_own("mpi_access", "MPI_Fetch_and_op", "target=1 bytes=8 op=MPI_NO_OP"));
	job.call(0, on_own("mpi_access", "MPI_Put", format("target=%d bytes=7", INT32_MIN + 1)));
	job.block(0, collective("MPI_Win_fence")).pass(2);
	job.call(1, collective("MPI_Win_fence")).leave(0);

	vs::Json figures = figures_of(job.finish());

	EXPECT_EQ(columns(figures["windows"], { "made", "puts", "put_bytes", "gets", "get_bytes",
						"atomics", "atomic_bytes" }),
		  "1 1 100 1 20 2 12");
	EXPECT_EQ(columns(figures["matrix"],
			  { "from", "to", "messages", "accesses", "access_bytes" }),
		  "0 1 0 2 104; 1 0 0 2 28");
	EXPECT_EQ(columns(figures["epochs"], { "fences" }), "4");
	EXPECT_EQ(milliseconds(figures["epochs"], "fence_ns"), 2000);
	EXPECT_EQ(figures["keeps_others_waiting"].num(), 1);
	EXPECT_EQ(columns(figures["communicators"], { "name", "collective_calls" }),
		  "MPI_COMM_WORLD 2");
	EXPECT_EQ(columns(figures["ranks"], { "messages_sent", "collectives" }), "0 1; 0 1");
}

TEST(WindowCounting, ALockIsAwaitedHeldAndReleased)
{
	vs::Job job(RANKS);

	make(job, "MPI_Win_create", OWN);
	job.block(0, epoch("MPI_Win_lock")).pass(1).leave(0).pass(2);
	job.block(0, epoch("MPI_Win_unlock")).pass(4).leave(0).pass(8);
	job.block(0, epoch("MPI_Win_lock")).leave(0, "error=MPI_ERR_OTHER").pass(16);

	vs::Json epochs = figures_of(job.finish())["epochs"];

	EXPECT_EQ(milliseconds(epochs, "lock_wait_ns"), 1000);
	EXPECT_EQ(milliseconds(epochs, "lock_held_ns"), 6000);
	EXPECT_EQ(milliseconds(epochs, "flush_ns"), 4000);
}

TEST(WindowCounting, ALockIsNotHeldThroughAGap)
{
	vs::Job job(RANKS);

	make(job, "MPI_Win_create", OWN);
	job.call(0, epoch("MPI_Win_lock")).pass(1).call(0, epoch("MPI_Win_flush"));
	job.pass(8).lose(0, 2).call(0, vs::send(INT32_MIN + 1, 0)).pass(16);
	EXPECT_EQ(milliseconds(figures_of(job.finish())["epochs"], "lock_held_ns"), 1000);
}

TEST(WindowCounting, AHangCountsUntilItsEnd)
{
	vs::Job job(RANKS);

	make(job, "MPI_Win_create", OWN);
	job.call(1, epoch("MPI_Win_lock")).block(1, vs::recv(0, 0)).block(0, epoch("MPI_Win_lock"));

	vs::Json epochs = figures_of(job.time_out())["epochs"];

	EXPECT_GE(milliseconds(epochs, "lock_wait_ns"), 5000);
	EXPECT_NEAR(milliseconds(epochs, "lock_held_ns"), milliseconds(epochs, "lock_wait_ns"), 1);
}

TEST(WindowCounting, ACollectiveWriteIsOneCall)
{
	vs::Job job(RANKS);

	make(job, "MPI_File_open", OWN);
	for (int rank = 0; rank < RANKS; rank++)
		job.block(rank, collective("MPI_File_write_all"))
			.event(rank, on_own("mpi_io", "MPI_File_write_all", "bytes=50").event);
	job.pass(1).leave(0).leave(1);
	job.block(0, on_own("mpi_io", "MPI_File_read_at", "bytes=9")).pass(0.5).leave(0);

	vs::Json figures = figures_of(job.finish());

	EXPECT_EQ(columns(figures["files"],
			  { "opened", "calls", "reads", "read_bytes", "writes", "write_bytes" }),
		  "1 collective 0 0 2 100; 1 independent 1 9 0 0");
	EXPECT_EQ(milliseconds(figures["files"], "write_ns"), 2000);
	EXPECT_EQ(vs::row_of(figures["mpi_calls"], "function", "MPI_File_write_all")["calls"].num(),
		  2);
	EXPECT_EQ(figures["communicators"].size(), 1);
}

TEST(WindowCounting, ThoseFromOneLineShareARow)
{
	vs::Job job(RANKS);

	for (int i = 0; i < 300; i++) {
		make(job, i % 3 ? "MPI_Win_create" : "MPI_File_open", OWN + i, i + 1);
		job.all(collective(i % 3 ? "MPI_Win_free" : "MPI_File_close", OWN + i));
		for (int rank = 0; rank < RANKS; rank++)
			job.event(rank, format("mpi_comm_free comm=%d", OWN + i));
	}

	vs::Json figures = figures_of(job.finish());

	EXPECT_EQ(columns(figures["windows"], { "made" }), "200");
	EXPECT_EQ(columns(figures["files"], { "opened" }), "100");
}
