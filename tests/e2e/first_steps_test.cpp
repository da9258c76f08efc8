// What a new user does first: bootstrap, the examples, an install, and the wrong launcher.
#include "tests/e2e/expect.hpp"

static const std::string UNTIL_HUNG = "--hang-timeout 3 --timeout 60";

TEST(Bootstrap, ListsMissingPackagesWhenItMayNotInstall)
{
	vs::Scratch dir;

	dir.must("mkdir fake && cp -r " + vs::source("") + "{bootstrap,cmake} .");
	dir.write("fake/dpkg-query",
		  "#!/bin/sh\ncase $* in *mpich*) exit 1;; esac; echo installed\n");
	dir.write("fake/sudo", "#!/bin/sh\nexit 1\n");
	dir.must("chmod -R a+rx fake bootstrap cmake");

	vs::Result result = dir.run_as_user("PATH=$PWD/fake:$PATH ./bootstrap demo");

	EXPECT_EQ(result.status, 1);
	EXPECT_TRUE(vs::contains(result.err, "apt-get install mpich\n")) << result;
	EXPECT_FALSE(dir.exists("build"));
}

class WithMpich : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
	}

	// Returns the command line that runs it.
	std::string build_example(const std::string &name, int ranks)
	{
		dir.must(mpi.cc + " -g -Wall -Werror " + vs::source("examples/" + name + ".c") +
			 " -o job");
		return mpi.run(ranks, "./job");
	}

	vs::Mpi mpi{ "mpich" };
	vs::Scratch dir;
};

TEST_F(WithMpich, TheHaloExampleDeadlocks)
{
	vs::Result job = dir.record("t", build_example("halo-deadlock", 3), UNTIL_HUNG);

	EXPECT_EQ(job.status, vs::ENDED_BY_RECORD) << job;
	vs::expect_cause(dir, "t", "deadlock/cycle 0,1,2");
}

TEST_F(WithMpich, TheCrashExampleNamesItsWorker)
{
	dir.record("t", build_example("worker-crash", 4));
	vs::expect_cause(dir, "t", "rank-died/abort 3");
}

class MovedInstall : public WithMpich
{
      protected:
	void expect_demo_works(vs::Result (vs::Scratch::*run)(const std::string &, int) const)
	{
		std::string job = build_example("two-communicators", 2);

		dir.must(vs::quote(VS_CMAKE) + " --install " + vs::built("") +
			 " --prefix $PWD/first && mv first moved && chmod -R a+rX moved job");

		vs::Result recorded =
			(dir.*run)("moved/bin/verbscope record -o t " + UNTIL_HUNG + " -- " + job,
				   vs::LIMIT_S);
		vs::Result verdict = (dir.*run)("moved/bin/verbscope diagnose t", vs::LIMIT_S);

		EXPECT_EQ(recorded.status, vs::ENDED_BY_RECORD) << recorded;
		EXPECT_EQ(recorded.leftovers, 0);
		EXPECT_EQ(verdict.status, 1);
		for (const char *part : { "rank 0 returned from MPI_Bcast", "rank 1 never did",
					  "two-communicators.c:" })
			EXPECT_TRUE(vs::contains(verdict.out, part)) << verdict;
		vs::expect_cause(dir, "t", "collective-mismatch/communicator 0,1");
		expect_only_moved_modules();
	}

	void expect_only_moved_modules()
	{
		size_t ours = 0;

		for (const vs::Json &module : vs::named(dir.replay("t"), "module")) {
			std::string path = module["fields"]["path"].str();

			if (!vs::contains(path, "libverbscope"))
				continue;
			ours++;
			EXPECT_TRUE(vs::contains(path, dir.path("moved/"))) << path;
		}
		EXPECT_GT(ours, 0);
	}
};

TEST_F(MovedInstall, RunsOutsideTheCheckout)
{
	expect_demo_works(&vs::Scratch::run);
}

TEST_F(MovedInstall, RunsForAnOrdinaryUser)
{
	expect_demo_works(&vs::Scratch::run_as_user);
}

static void expect_split_launch(const vs::Mpi &library, const vs::Mpi &launcher)
{
	VS_SKIP_IF(library.missing);
	VS_SKIP_IF(launcher.missing);
	vs::Scratch dir;

	dir.must(library.cc + " -g " + vs::source("tests/cases/mpi/ok_slow_rank.c") + " -o job");

	// Open MPI's singletons race to make one session folder, so each gets its own.
	vs::Result job =
		dir.record("t", launcher.run(3, "sh -c 'TMPDIR=$(mktemp -d -p $PWD) exec ./job'"),
			   "--timeout 60");

	SCOPED_TRACE(job);
	vs::expect_cause(dir, "t", "split-launch 0,1,2");
}

TEST(SplitLaunch, OfMpichUnderOpenMpi)
{
	expect_split_launch(vs::Mpi("mpich"), vs::Mpi("openmpi"));
}

TEST(SplitLaunch, OfOpenMpiUnderHydra)
{
	expect_split_launch(vs::Mpi("openmpi"), vs::Mpi("mpich"));
}
