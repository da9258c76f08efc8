// `verbscope attach` and `stacks`, as an ordinary user, on jobs that were not recorded.
#include "tests/e2e/expect.hpp"
#include "tests/live/live.hpp"

class Attach : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		vs::build_hung(dir, mpi);
	}

	// `then` runs while the job is still there.
	vs::Json attach(const std::string &scene, const std::string &then = "",
			const std::string &options = "")
	{
		result = dir.run_as_user(vs::started(mpi.run(3, options + " ./hung " + scene)) +
					 "verbscope attach -o t $job; echo $? >status\n" + then +
					 "\nkill $job 2>/dev/null; wait");
		text = vs::unwrapped(result.out);
		return dir.diagnose("t");
	}

	static std::string line(const std::string &word)
	{
		return vs::line_of("hung.c", word);
	}

	vs::Mpi mpi{ GetParam() };
	vs::Scratch dir;
	vs::Result result;
	std::string text;
};

TEST_P(Attach, NamesTheRankThatSleepsAndLeavesATraceForEveryReader)
{
	vs::Json verdict = attach("asleep", "kill -0 $job && echo runs on");

	ASSERT_EQ(vs::gist(verdict), "hung rank-stalled/sleeping 1") << result;
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "likely");
	EXPECT_EQ(dir.read("status"), "1\n");
	EXPECT_THAT(text, HasSubstr("rank 1: sleeping in sleep " + line("SLEEP")));
	EXPECT_THAT(text, HasSubstr("ranks 0 and 2: in MPI_Barrier on MPI_COMM_WORLD " +
				    line("BARRIER")));
	EXPECT_THAT(result.out, testing::EndsWith("runs on\n"));
	EXPECT_THAT(vs::unwrapped(dir.must("verbscope stacks t").out),
		    HasSubstr("ranks 0 and 2: main " + line("BARRIER") + " MPI_Barrier"));
	dir.must("verbscope replay t && verbscope replay --at end t && verbscope stats t && "
		 "verbscope report -o t.html t && verbscope export -o t.json t && "
		 "verbscope export -o t-otf2 t && verbscope pack -o t.tgz t && babeltrace2 t");
	EXPECT_THAT(dir.read("t.html"), HasSubstr("main  " + line("BARRIER")));
}

TEST_P(Attach, NamesTheRankInAnotherCollective)
{
	vs::Json verdict = attach("guard");

	ASSERT_EQ(vs::gist(verdict), "hung collective-mismatch/operation 1") << result;
	EXPECT_EQ(verdict["findings"].size(), 1);
	EXPECT_THAT(text, HasSubstr("rank 1: in MPI_Bcast with root 2 on MPI_COMM_WORLD " +
				    line("GUARDED")));
}

TEST_P(Attach, FindsACycleWhereTheCompilerTellsThePeers)
{
	vs::Json verdict = attach("cycle");

	ASSERT_EQ(vs::gist(verdict), "hung deadlock/cycle 0,1") << result;
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "likely");
	EXPECT_THAT(text, HasSubstr("MPI_Recv from rank 1 with tag 7 on MPI_COMM_WORLD " +
				    line("FIRST")));
	EXPECT_THAT(text, HasSubstr("MPI_Probe from rank 0 with tag 8 on MPI_COMM_WORLD " +
				    line("SECOND")));
}

TEST_P(Attach, SaysNothingOfAJobThatGetsOnAndDoesNotHarmIt)
{
	vs::Json verdict = attach("busy", "touch stop; wait $job; echo $? >job.status");

	EXPECT_EQ(verdict["outcome"].str(), "running") << result;
	EXPECT_EQ(verdict["findings"].size(), 0);
	EXPECT_EQ(dir.read("status") + dir.read("job.status"), "0\n0\n");
}

INSTANTIATE_TEST_SUITE_P(Debian, Attach, testing::Values("mpich", "openmpi"), vs::stack_name);

// What does not depend on the library.
using AttachOnce = Attach;

TEST_P(AttachOnce, GuessesNoArgumentWithoutDebugInformationAndFindsTheRanksFromOne)
{
	dir.must(mpi.cc + " -O0 -g -fopenmp " + vs::job_file("hung.c") + " -o hung");
	dir.write("rank", "echo $$ >pid.$PMI_RANK; ./hung cycle; exit $?\n");
	result = dir.run(vs::started(mpi.run(3, "sh rank")) +
			 "mv hung gone; rm gone; verbscope attach $(cat pid.2); kill $job; wait");

	EXPECT_THAT(vs::unwrapped(result.out), HasSubstr("rank 0: in MPI_Recv " + line("FIRST")));
	EXPECT_EQ(vs::gist(dir.diagnose("attach-" + std::to_string(std::stoi(dir.read("pid.2"))))),
		  "hung unexplained");
}

TEST_P(AttachOnce, SeesALoopGetOnThatCountsInARegister)
{
	EXPECT_EQ(attach("counts")["outcome"].str(), "running") << result;
}

TEST_P(AttachOnce, FindsRanksWhoseMainThreadsHaveExited)
{
	EXPECT_EQ(vs::gist(attach("heirs")), "hung rank-stalled/sleeping 1") << result;
	EXPECT_THAT(text, HasSubstr("rank 1: sleeping in sleep " + line("HEIR")));
}

TEST_P(AttachOnce, LeavesAStoppedRankStopped)
{
	vs::Json verdict = attach("stopped", "verbscope attach --json -o again $job >again.json");

	EXPECT_EQ(vs::gist(verdict), "hung rank-stalled/stopped 1") << result;
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "likely");
	EXPECT_EQ(vs::gist(vs::Json::parse(dir.read("again.json"))), "hung rank-stalled/stopped 1");
}

// No launcher here leaves the others running, so these ranks have none.
TEST_P(AttachOnce, NamesARankThatIsGoneOnlyIfAllRanksWereOnThisHost)
{
	for (const std::string local : { "3", "2" }) {
		dir.write("launch",
			  "for rank in 0 2; do RANK=$rank WORLD_SIZE=3 LOCAL_WORLD_SIZE=" + local +
				  " sh -c 'touch ready.$RANK; exec sleep 600' & "
				  "ranks=\"$ranks $!\"; done\ntrap 'kill $ranks' TERM; wait\n");
		result = dir.run(vs::started("sh launch", 2) + "verbscope attach -o t" + local +
				 " $job; kill $job; wait");

		EXPECT_EQ(vs::contains(result.out, "rank 1: gone"), local == "3") << result;
		EXPECT_EQ(vs::contains(result.out, "2 of the 3 ranks run on this host"),
			  local == "2");
	}
}

TEST_P(AttachOnce, ShowsAThreadThatWaitsForALockOfOneThatIsStuck)
{
	attach("mutex");
	EXPECT_THAT(text, testing::ContainsRegex("of rank 0 waits \\(" + line("MUTEX") +
						 "\\) for a mutex that is held by thread [0-9]+, "
						 "which is stuck in MPI_Recv \\(" +
						 line("HOLDER")));
}

TEST_P(AttachOnce, SaysWhyItMayNotLookAndWhatProcShows)
{
	vs::Json verdict = attach("undumpable");

	EXPECT_EQ(verdict["outcome"].str(), "unknown") << result;
	EXPECT_EQ(dir.read("status"), "2\n");
	EXPECT_THAT(text, HasSubstr("has made itself undumpable; attach as root"));
	EXPECT_THAT(text, testing::ContainsRegex("pid [0-9]+: sleeping"));
}

INSTANTIATE_TEST_SUITE_P(Debian, AttachOnce, testing::Values("mpich"), vs::stack_name);

TEST(AttachCall, IsRefusedWithItsReasonAndLeavesNothing)
{
	vs::Scratch dir;

	for (const auto &[call, reason] :
	     std::map<std::string, std::string>{ { "", "takes one PID, or --job ID" },
						 { "1 2", "takes one PID" },
						 { "--job 1 2", "takes one PID" },
						 { "mpirun", "not 'mpirun'" },
						 { "0", "not '0'" },
						 { "99999999", "no process 99999999" },
						 { "--job 'x;y'", "the number of a Slurm job" },
						 { "-o --json 1", "-o needs a folder" } }) {
		vs::Result result = dir.run("verbscope attach " + call);

		EXPECT_EQ(result.status, 2) << call;
		EXPECT_THAT(result.err, HasSubstr(reason));
	}
	EXPECT_EQ(dir.must("ls").out, "");
}
