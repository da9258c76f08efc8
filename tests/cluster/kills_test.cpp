// SIGKILL for the recorder, LTTng's daemons and the job; and a scheduler's SIGTERM.
#include "tests/cluster/expect.hpp"

#include <csignal>

static const char *const DEADLOCK = "hung deadlock/cycle 0,1";

class Kills : public testing::Test
{
      protected:
	void SetUp() override
	{
		char name[] = "/tmp/vs-XXXXXX";

		ASSERT_TRUE(mkdtemp(name));
		place = name;
		in_place = "export VERBSCOPE_SCRATCH=" + place + "; ";
	}

	void TearDown() override
	{
		dir.must("rm -rf " + place);
	}

	void kill_all(const vs::Child &job)
	{
		dir.must(vs::FAMILY + "slay " + std::to_string(job.pid()) + " $(below " +
			 std::to_string(job.pid()) + ")");
	}

	// The kill comes before the last events are written out.
	void leave_buffers_behind()
	{
		vs::Child job = dir.start(in_place + "exec" +
					  vs::marathon(3, "", "exchange 100 in_deadlock"));

		vs::await_laps(job);
		kill_all(job);
		job.finish();
	}

	std::string scratch_folders()
	{
		return dir.must("ls " + place + " | wc -l").out;
	}

	vs::Scratch dir;
	std::string place, in_place;
};

TEST_F(Kills, OfEverythingAtOnceLeaveTheVerdictAsItWas)
{
	for (int round = 0; round < vs::rounds(2, 20); round++) {
		dir.must("rm -rf t");
		vs::Child job = dir.start(in_place + "exec" +
					  vs::marathon(3, "", "exchange 100 in_deadlock"));

		ASSERT_TRUE(vs::comes_to(dir, DEADLOCK));
		kill_all(job);
		job.finish();
		ASSERT_EQ(scratch_folders(), "1\n");
		vs::Json verdict = dir.diagnose("t");

		EXPECT_EQ(vs::gist(verdict), DEADLOCK) << verdict;
		EXPECT_EQ(verdict["coverage"]["events_lost"].num(), 0);
		EXPECT_EQ(scratch_folders(), "0\n");
	}
}

static size_t laps_seen(const vs::Scratch &dir, const std::string &trace)
{
	return vs::named(dir.replay(trace), "mpi_send", 0).size();
}

TEST_F(Kills, ACopyIsReadWithTheBuffersAndLeftAsItIs)
{
	const std::string digest = "find copy -type f | sort | xargs cksum";

	leave_buffers_behind();
	dir.must("cp -r t copy && chmod -R a-w copy");
	std::string before = dir.must(digest).out;

	EXPECT_EQ(laps_seen(dir, "copy"), 100U);
	EXPECT_EQ(dir.must(digest).out, before);
	EXPECT_EQ(scratch_folders(), "1\n");
	EXPECT_EQ(laps_seen(dir, "t"), 100U);
	dir.must("chmod -R u+w copy");
}

TEST_F(Kills, TheNextRunClearsBuffersOnlyOnceTheyAreInTheirTrace)
{
	leave_buffers_behind();
	dir.must(in_place + "mv t moved && verbscope record -o next true");
	EXPECT_EQ(scratch_folders(), "1\n");
	dir.must(in_place + "mv moved t && verbscope record -o last true");
	EXPECT_EQ(scratch_folders(), "0\n");
	EXPECT_EQ(laps_seen(dir, "t"), 100U);
}

TEST_F(Kills, DaemonsThatLoseRecorderAndCollectorEndByThemselves)
{
	vs::Child job = dir.start(
		in_place +
		"verbscope record -o t sh -c 'echo ready $PPID; exec sleep 100'; sleep 100");

	vs::await_laps(job);
	dir.must(vs::FAMILY + "recorder=" + job.out_so_far().substr(6) +
			 "collector=$(pgrep verbscope-coll -P $recorder); daemons=$(below "
			 "$collector); "
			 "[[ $daemons ]] && slay $recorder $collector && "
			 "while ps -o stat= -p $(echo $daemons | tr ' ' ,) | grep -qv Z; do sleep "
			 "0.1; done",
		 30);
}

// As Slurm sends it: to each process, the ranks first. They hold it for only 0.3 s.
TEST_F(Kills, ASchedulersSigtermFindsTheRanksStillThere)
{
	for (const auto &[ending, verdict] :
	     { std::pair("asleep", "hung rank-stalled/sleeping 1"),
	       std::pair("spinning", "hung rank-stalled/running 1") }) {
		dir.must("rm -rf t");
		vs::Child job = dir.start(
			"exec" + vs::marathon(2, "", std::string("exchange 10 ") + ending));
		std::string recorder = std::to_string(job.pid());

		vs::await_laps(job);
		// The ranks get it twice, as they do when their launcher passes its own on.
		// Every signal must find its process, so the recorder ends none until all are sent.
		dir.must(vs::FAMILY + "recorder=" + recorder + R"sh(
			set -e
			term() { for p; do kill -TERM $p; done; }
			sleep 2
			all=$(below $recorder | tac)
			ranks=$(ps -o pid=,comm= $all | awk '$2 == "marathon" { print $1 }')
			[[ $(wc -w <<<$ranks) == 2 ]]
			term $ranks
			sleep 0.01
			kill -STOP $recorder
			trap 'kill -CONT $recorder' EXIT
			term $ranks $recorder $all
		)sh");
		EXPECT_EQ(job.finish().status, vs::ENDED_BY_RECORD);
		vs::Json found = dir.diagnose("t");

		EXPECT_EQ(vs::gist(found), verdict) << found;
		EXPECT_TRUE(vs::contains(found["findings"].at(0)["summary"].str(), "(marathon.c:"))
			<< found;
		EXPECT_FALSE(vs::named(dir.replay("t"), "qp_state", 1).empty());
	}
}

TEST(Snapshot, CapturesAndLetsTheJobRunOn)
{
	vs::Scratch dir;
	vs::Child job =
		dir.start("exec env --default-signal" + vs::marathon(2, "", "exchange 10 asleep"));

	vs::await_laps(job);
	EXPECT_TRUE(vs::comes_to(dir, "running"));
	EXPECT_EQ(dir.must("sleep 1; verbscope snapshot t/").err, "");
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "hung rank-stalled/sleeping 1");
	EXPECT_EQ(kill(job.pid(), SIGHUP), 0);
	EXPECT_EQ(job.finish().status, vs::ENDED_BY_RECORD);
	EXPECT_TRUE(vs::printed(dir.run("verbscope snapshot t"), "no job is being recorded"));
	EXPECT_EQ(dir.run("verbscope snapshot missing").status, 2);
}
