// The preload on real MPI libraries: bindings, plug-ins, other tools, and verbs under MPI calls.
#include "tests/interpose/recorded.hpp"

#include <algorithm>

using vs::Strings;

static std::string source(const std::string &name)
{
	return " -g " + vs::source("tests/interpose/mpi/" + name) + " ";
}

class OnStack : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
	}

	// That each call of `file` is there once, with its arguments and its line.
	void expect_exchange(const std::string &file)
	{
		auto at = [&](const char *call) { return " " + vs::line_of("mpi/" + file, call); };

		EXPECT_TRUE(vs::contains(job.result.out, "sum 1\n")) << job.result;
		EXPECT_EQ(job.table("mpi_init", "rank ranks", 1), Strings{ "1 2" });
		EXPECT_EQ(job.table("mpi_enter", "function", 1),
			  (Strings{ "MPI_Init", "MPI_Finalize" }));
		EXPECT_EQ(job.table("mpi_send", "peer tag site", 1),
			  Strings{ "0 7" + at("MPI_Send") });
		EXPECT_EQ(job.table("mpi_recv", "peer tag site", 1),
			  Strings{ "-2147483648 -2147483648" + at("MPI_Irecv") });
		// gfortran 12's own line table puts this call at the top of the program.
		EXPECT_EQ(job.table("mpi_wait", "unknown", 1), Strings{ "0" });
		EXPECT_EQ(job.table("mpi_done", "source tag bytes", 1), Strings{ "0 7 20" });
		EXPECT_EQ(job.table("mpi_collective", "function op send_bytes site", 1),
			  (Strings{ "MPI_Allreduce MPI_SUM 4" + at("MPI_Allreduce"),
				    "MPI_Barrier none -1" + at("MPI_Barrier") }));
		EXPECT_EQ(job.all("mpi_exit", 1).size(), 7);
		EXPECT_TRUE(job.all("mpi_callback").empty());
	}

	vs::Mpi mpi{ GetParam() };
	vs::Recorded job;
};

TEST_P(OnStack, CIsRecordedWithoutItsPayloads)
{
	job.dir.must(mpi.cc + source("exchange.c") + "-o exchange");
	job.record(mpi.run(2, "./exchange"));
	expect_exchange("exchange.c");
	EXPECT_EQ(job.all("process_start").size(), 2);
	EXPECT_EQ(job.dir.run("grep -raF 'a secret' t").status, 1);
}

TEST_P(OnStack, ARepeatedTestIsFoldedUntilItDiffers)
{
	job.dir.must(mpi.cc + source("repeats.c") + "-o repeats");
	job.record(mpi.run(2, "./repeats"));
	EXPECT_EQ(job.printed(), (std::vector<long long>{ 7, 7, 8 }));
	EXPECT_EQ(job.table("mpi_done", "source tag bytes", 0), (Strings{ "1 7 4", "1 8 4" }));

	// Each request is recorded when first tested and when done; and the second once more,
	// unless its message had come by then.
	Strings waits = job.table("mpi_wait", "ops", 0);

	ASSERT_GE(waits.size(), 4);
	EXPECT_LE(waits.size(), 5);
	EXPECT_NE(waits[0], waits[1]);
	EXPECT_EQ(waits[0], waits[2]);
	EXPECT_EQ(waits[1], waits.back());
}

TEST_P(OnStack, BehindALocalPlugIn)
{
	job.dir.must(mpi.cc + source("exchange.c") + "-shared -fPIC -o exchange.so");
	job.record(mpi.run(2, "loader plug_in ./exchange.so"));
	expect_exchange("exchange.c");
}

TEST_P(OnStack, APmpiToolWorksWhereverItIs)
{
	job.dir.must(mpi.cc + source("exchange.c") + "-o exchange");
	job.dir.must(mpi.cc + source("tool.c") + "-shared -fPIC -o libtool.so");
	job.dir.must(mpi.cc + source("exchange.c") + source("tool.c") + "-o built-in");
	job.dir.must(mpi.cc + source("exchange.c") + "./libtool.so -o linked");
	for (std::string line : { "LD_PRELOAD=./libtool.so:$LD_PRELOAD exec ./exchange",
				  "exec ./built-in", "exec ./linked" }) {
		SCOPED_TRACE(line);
		job.record(mpi.run(2, "sh -c " + vs::quote(line)));
		EXPECT_TRUE(vs::contains(job.result.out, "tool: 1 sends, 1 questions\n"))
			<< job.result;
		EXPECT_EQ(job.table("mpi_send", "peer tag", 1), Strings{ "0 7" });
		EXPECT_EQ(job.all("mpi_exit", 1).size(), 7);
		EXPECT_TRUE(job.all("mpi_callback").empty());
	}
}

class InFortran : public OnStack
{
};

TEST_P(InFortran, AllThreeBindingsAreRecorded)
{
	for (std::string binding : { "1", "2", "3" }) {
		SCOPED_TRACE("binding " + binding);
		job.dir.must(mpi.fortran + source("exchange.F90") + "-DBINDING=" + binding +
			     " -o exchange");
		job.record(mpi.run(2, "./exchange"));
		expect_exchange("exchange.F90");
	}
}

#ifdef VS_CONDA_STACKS
static const auto STACKS =
	testing::Values("conda-mpich", "conda-mpich-abi", "conda-openmpi", "conda-mvapich");
// Fortran's modules can be read only by the compiler that made them.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(InFortran);
#else
static const auto STACKS = testing::Values("mpich", "openmpi");
#endif

static std::string name_of(const testing::TestParamInfo<const char *> &info)
{
	std::string name = info.param;

	name.erase(std::remove(name.begin(), name.end(), '-'), name.end());
	return name;
}

INSTANTIATE_TEST_SUITE_P(Mpi, OnStack, STACKS, name_of);

#ifndef VS_CONDA_STACKS
INSTANTIATE_TEST_SUITE_P(Mpi, InFortran, STACKS, name_of);

// 4096 is MPI_THREAD_MULTIPLE in MPI 5.0, and 7 in the draft that MPICH 4.3 follows.
TEST(StandardAbi, HasTwoValuesForManyThreads)
{
	vs::Recorded job;

	job.dir.must("cc -shared -fPIC -o libmpi_abi.so" + source("standard_abi.c") +
		     "&& cc -o job ./libmpi_abi.so");
	for (int level : { 2, 7, 2048, 4096 }) {
		job.record("./job " + std::to_string(level));
		EXPECT_EQ(job.table("mpi_init", "abi thread_multiple"),
			  Strings{ level == 7 || level == 4096 ? "MPI5 1" : "MPI5 0" })
			<< level;
	}
}

// MPICH leaves in the status of these calls whatever an earlier request left there.
class Isendrecv : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		job.dir.must(mpi.cc + source("isendrecv.c") + "-o ring");
	}

	vs::Mpi mpi{ "mpich" };
	vs::Recorded job;
};

TEST_F(Isendrecv, WhatAWildcardTookIsUnknownAndNoFault)
{
	const std::string any = "-2147483648";
	Strings unsized;

	job.record(mpi.run(3, "./ring"));
	for (const std::string &row : job.table("mpi_done", "bytes source tag", 1))
		if (row.rfind("-1 ", 0) == 0)
			unsized.push_back(row.substr(3));
	EXPECT_EQ(unsized, (Strings{ "0 7", any + " " + any, any + " 7", "0 " + any,
				     any + " " + any, any + " 7", "0 " + any }));

	vs::Json verdict = job.dir.diagnose("t");

	EXPECT_EQ(verdict["outcome"].str(), "healthy") << verdict;
	EXPECT_EQ(verdict["findings"].size(), 0) << verdict;
}

TEST_F(Isendrecv, AMessageThatIsLeftOverIsStillFound)
{
	job.record(mpi.run(3, "./ring extra"));

	vs::Json findings = job.dir.diagnose("t")["findings"];

	ASSERT_EQ(findings.size(), 1) << findings;
	EXPECT_TRUE(vs::contains(findings.dump(), "tag 9")) << findings;
}

// Debian's Open MPI loads no libibverbs of its own accord, which the mock would displace.
class WithVerbs : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		job.dir.must("ln -s " + vs::built("programs/mock") + " mock");
		job.dir.must(mpi.cc + source("with_verbs.c") + "-I" + vs::source("") +
			     " mock/libibverbs.so.1 -Wl,-rpath,$PWD/mock -o with-verbs");
	}

	std::string scene(const std::string &name) const
	{
		return "env OMPI_MCA_btl=self OMPI_MCA_pml=ob1 " +
		       mpi.run(1, "./with-verbs " + name);
	}

	vs::Mpi mpi{ "openmpi" };
	vs::Recorded job;
};

TEST_F(WithVerbs, EachEventKnowsItsMpiCall)
{
	job.record(scene("nested"));
	for (const char *event : { "post_send", "completion" })
		EXPECT_EQ(job.table(event, "wr_id mpi_call"),
			  (Strings{ "1 null", "2 MPI_Comm_free", "3 null" }));
}

TEST_F(WithVerbs, RetransmissionsAndKeepAlivesAreNoProgress)
{
	job.record(scene("hangs"), "--stall-timeout 3 --timeout 60", vs::ENDED_BY_RECORD);
	EXPECT_EQ(job.table("capture", "trigger"), Strings{ "stall-timeout" });
	EXPECT_GT(job.all("completion").size(), 8);
}

TEST_F(WithVerbs, ALibrarysPollingThreadIsNoWait)
{
	job.record(scene("computes"), "--stall-timeout 3");
	EXPECT_FALSE(job.all("cq_polling").empty());
}
#endif
