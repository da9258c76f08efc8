// --hang-timeout ends a job only if none of its threads could release a waiting rank.
#include "tests/record/babeltrace.hpp"

#include <csignal>
#include <thread>

using vs::Printout;

static const std::string LEFT_RUNNING = "; took a snapshot and left the job running\n";

static size_t count(const std::string &text, const std::string &part)
{
	size_t found = 0;

	for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size())
		found++;
	return found;
}

static void expect_ended(const vs::Scratch &dir, const vs::Result &result)
{
	EXPECT_EQ(result.status, 124) << result;
	EXPECT_EQ(Printout(dir, "t", "grep job_ending").only("job_ending").str("trigger"),
		  "hang-timeout")
		<< result;
}

struct Scene {
	std::string mpi, name, notice = "", variables = "";
};

static void PrintTo(const Scene &scene, std::ostream *stream)
{
	*stream << scene.name << " " << scene.variables;
}

// The scenes are those of waits.c.
class Waits : public testing::TestWithParam<Scene>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		dir.must(mpi.cc + " -g -O1 -fopenmp " + vs::source("tests/record/waits.c") +
			 " -o waits");
	}

	vs::Child start(const std::string &options = "--hang-timeout 2")
	{
		dir.write("err", "");
		return dir.start(GetParam().variables + " verbscope record -o t --timeout 60 " +
				 options + " -- " + mpi.run(2, "./waits " + GetParam().name) +
				 " 2>err");
	}

	// On a busy machine, the ranks' start can be a stall of its own.
	std::string said() const
	{
		std::string err = dir.read("err");

		return err.substr(std::min(err.find("begun\n"), err.size()));
	}

	bool comes_to_notice() const
	{
		return vs::eventually([&] { return vs::contains(said(), "verbscope: "); });
	}

	const vs::Mpi mpi{ GetParam().mpi };
	vs::Scratch dir;
};

static std::string name_of(const testing::TestParamInfo<Scene> &info)
{
	return info.param.mpi + "_" + info.param.name + "_" + std::to_string(info.index);
}

using AJobThatCanGoOn = Waits;

TEST_P(AJobThatCanGoOn, IsReportedOnceAndLeftRunning)
{
	vs::Child job = start();

	ASSERT_TRUE(comes_to_notice());
	// Time for a second notice, or an end, that must not come.
	std::this_thread::sleep_for(std::chrono::seconds(3));
	dir.write("go", "");
	if (size_t at = dir.read("err").find("stopping "); at != std::string::npos)
		kill(std::stoi(dir.read("err").substr(at + strlen("stopping "))), SIGCONT);
	EXPECT_EQ(job.finish().status, 0) << said();
	EXPECT_EQ(count(said(), "verbscope: "), 1U) << said();
	EXPECT_TRUE(vs::contains(said(), "no progress for 2 s: " + GetParam().notice)) << said();
	EXPECT_TRUE(vs::contains(said(), LEFT_RUNNING)) << said();
	EXPECT_FALSE(Printout(dir).all("thread_state").empty());
	EXPECT_EQ(dir.diagnose("t")["outcome"].str(), "healthy");
}

static const std::string THREAD = "ranks 0-1 wait for a thread of rank 0 ";

INSTANTIATE_TEST_SUITE_P(
	Scenes, AJobThatCanGoOn,
	testing::Values(Scene{ "openmpi", "computes", "rank 1 waits for rank 0 (running)" },
			Scene{ "mpich", "stops", "rank 1 waits for rank 0 (stopped)" },
			Scene{ "mpich", "sleeps", THREAD },
			Scene{ "openmpi", "computes_between_polls", THREAD + "(running)" },
			Scene{ "mpich", "polls_between_small_steps", THREAD + "(running)" },
			Scene{ "openmpi", "polls_between_long_sleeps", THREAD },
			Scene{ "mpich", "polls_between_reads", THREAD },
			Scene{ "mpich", "writes_inside_mpi" },
			Scene{ "mpich", "waits_for_child", THREAD + "(asleep)" },
			Scene{ "openmpi", "helper_computes", THREAD + "(running)" },
			Scene{ "mpich", "waits_with_a_limit", THREAD },
			Scene{ "openmpi", "waits_for_alarm", THREAD },
			Scene{ "mpich", "shares_a_semaphore", THREAD + "(asleep)" },
			Scene{ "openmpi", "threads_take_turns", THREAD + "(running)" },
			Scene{ "mpich", "workers_compute", THREAD + "(running)",
			       "OMP_WAIT_POLICY=passive" }),
	name_of);

using ADeadlock = Waits;

TEST_P(ADeadlock, IsEnded)
{
	// A probe that succeeds is recorded each time, millions of times a second.
	vs::Result result = start("--hang-timeout 2 --ring 4M").finish();

	result.err = said();
	expect_ended(dir, result);
}

// libgomp spins only briefly where it has more threads than cores, unless it is given a count.
static const std::string SPINNING = "OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite";

INSTANTIATE_TEST_SUITE_P(
	Scenes, ADeadlock,
	testing::Values(Scene{ "mpich", "receives", "", "MPIR_CVAR_ASYNC_PROGRESS=1" },
			Scene{ "mpich", "polls" }, Scene{ "openmpi", "polls" },
			Scene{ "openmpi", "polls_and_sleeps" }, Scene{ "mpich", "joins" },
			Scene{ "openmpi", "probes_the_same_message" },
			Scene{ "openmpi", "has_idle_pool" },
			Scene{ "openmpi", "team_waits_for_master", "", "OMP_WAIT_POLICY=passive" },
			Scene{ "mpich", "team_waits_for_master", "", SPINNING },
			Scene{ "openmpi", "team_waits_for_worker", "", SPINNING }),
	name_of);

using AStall = Waits;

TEST_P(AStall, IsEndedWhenItBecomesADeadlock)
{
	vs::Child job = start();

	ASSERT_TRUE(comes_to_notice());
	ASSERT_TRUE(vs::contains(said(), LEFT_RUNNING)) << said();
	dir.write("go", "");
	expect_ended(dir, job.finish());
}

TEST_P(AStall, IsReportedAtOneLimitAndEndedAtTheOther)
{
	EXPECT_EQ(start("--hang-timeout 2 --stall-timeout 6").finish().status, 124);
	EXPECT_EQ(count(said(), LEFT_RUNNING), 1U) << said();
	EXPECT_TRUE(vs::contains(dir.must("verbscope replay t").out, "stall-timeout"));
	EXPECT_EQ(dir.diagnose("t")["findings"].at(0)["kind"].str(), "rank-stalled");
}

INSTANTIATE_TEST_SUITE_P(Scenes, AStall, testing::Values(Scene{ "mpich", "stalls_then_receives" }),
			 name_of);

static const std::string RECORD_VERBS = "verbscope record -o t --soft --hang-timeout 1 --timeout ";

TEST(SideChannel, ToAStuckRankReleasesNobody)
{
	for (const char *scene : { "peer", "parent" }) {
		vs::Scratch dir;

		expect_ended(dir, dir.run(RECORD_VERBS + "60 side-channel " + scene));
	}
}

// The side channel's read would fail if the snapshot broke it off.
static void expect_left_running(const std::string &job, const std::string &activity)
{
	vs::Scratch dir;

	dir.write("err", "");
	vs::Child run = dir.start("exec " + RECORD_VERBS + "60 " + job + " 2>err");

	ASSERT_TRUE(vs::eventually([&] { return vs::contains(dir.read("err"), "verbscope: "); }));
	std::this_thread::sleep_for(std::chrono::seconds(2));
	kill(run.pid(), SIGTERM);
	run.finish();
	EXPECT_TRUE(vs::contains(dir.read("err"), activity + LEFT_RUNNING)) << dir.read("err");
	EXPECT_LT(dir.read("err").find("on SIGTERM"), dir.read("err").find("side-channel:"));
	EXPECT_EQ(Printout(dir).only("job_ending").str("trigger"), "signal");
}

TEST(SideChannel, ToAStrangerOrWithALimitMayYetGiveWay)
{
	expect_left_running("side-channel stranger", "(in I/O)");
	expect_left_running("side-channel limit", "(in I/O)");
}

TEST(PollersOnACrowdedHost, AreEnded)
{
	const vs::Mpi mpi("mpich");
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;

	dir.write("polls.c", R"(#include <mpi.h>
		int main(void)
		{
			MPI_Init(0, 0);
			for (int found;;)
				MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
		})");
	dir.must(mpi.cc + " polls.c -o polls");
	expect_ended(dir, dir.run("verbscope record -o t --hang-timeout 4 --timeout 100 -- " +
				  mpi.run(24, "./polls")));
}

TEST(ARankThatHasExited, ReleasesNobody)
{
	vs::Scratch dir;

	expect_ended(dir, dir.run(RECORD_VERBS + "60 side-channel exits"));
}

TEST(AScript, MayYetStartAnotherRank)
{
	expect_left_running("sh -c 'side-channel peer & sleep 100'", "(running)");
}
