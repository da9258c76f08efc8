// One-sided communication: what it needs of a target, and what a trace says of it.
#include "tests/mpi/expect.hpp"

using vs::all_passed;
using vs::having;
using vs::mpirun;
using vs::printed;

TEST(Windows, NeedNoCallAtAPassiveTargetAndAreTraced)
{
	for (const std::string way : { "qp", "cm" }) {
		vs::Scratch dir;

		EXPECT_TRUE(all_passed(
			dir.run("VERBSCOPE_MPI_CONNECT=" + way +
				mpirun(3, "--trace t mpi-strain passive 20 attach 2 atomics 2")),
			3));
		vs::expect_healthy(dir, "t", 3);

		std::vector<vs::Json> events = dir.replay("t");

		for (const char *step :
		     { "write", "read", "fetch-add", "compare-swap", "done", "lock", "unlock" })
			EXPECT_FALSE(having(events, "rma", "step", step).empty()) << step;
	}
}

TEST(Windows, OfOneRankNeedNoDevice)
{
	EXPECT_TRUE(all_passed(
		vs::Scratch().run("mpi-strain puts_and_gets 4096 locks 3 atomics 3 attach 2"), 1));
}

TEST(Windows, ThatCannotBeRegisteredFailOnEveryRank)
{
	vs::Result result = vs::Scratch().run(
		mpirun(2, "--fault limit:memlock=8M,rank=1 mpi-strain puts_and_gets 8000000"));

	EXPECT_NE(result.status, 0);
	EXPECT_FALSE(result.timed_out);
	EXPECT_TRUE(printed(result, "in MPI_Win_allocate: MPI_ERR_NO_MEM"));
}

TEST(Verdict, LeadsFromAStuckFlushToItsWorkRequestAndKey)
{
	vs::Scratch dir;

	dir.run(mpirun(2, "--trace t --stall-timeout 6 mpi-strain stopped 64"));
	vs::expect_cause(dir, "t", "rank-stalled/stopped 1");

	const vs::Json post = having(dir.replay("t"), "rma", "step", "write").back()["fields"];
	vs::Result verdict = dir.run("verbscope diagnose t | tr -s ' \\n' ' '");
	char key[64];

	snprintf(key, sizeof(key), "rkey 0x%llx, wr_id 0x%llx; never completed", post["rkey"].num(),
		 post["wr_id"].num());
	EXPECT_TRUE(printed(verdict, "in MPI_Win_flush for rank 1"));
	EXPECT_TRUE(printed(verdict, key));
}

TEST(Hdf5, WritesTheFileThatItDoesOnMpich)
{
	vs::Mpi mpich("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpich.missing + vs::missing_program("h5diff"));
	dir.must(mpich.cc + vs::job_source("applications/table.c") + "-lhdf5_mpich -o table");
	dir.must(mpich.run(2, "./table theirs.h5"));
	dir.must(mpirun(2, "--trace t ./table ours.h5"));
	EXPECT_EQ(dir.must("h5diff theirs.h5 ours.h5").out, "");
	vs::expect_healthy(dir, "t", 2);
}
