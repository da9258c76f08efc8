// The verdict that `record` gives unasked, and the commands for a ticket.
#include "tests/live/live.hpp"

class Log : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
		vs::build_hung(dir, mpi);
	}

	// Waits until the job has printed that, and then does `then`.
	std::string await(const std::string &job, const std::string &words, const std::string &then)
	{
		dir.must(vs::started("VERBSCOPE_VERDICT=2s " + job) + "until grep -qs '" + words +
			 "' job.err seen; do kill -0 $job || exit 98; sleep 0.1; done\n" + then +
			 "; wait $job; echo $? >status");
		return vs::unwrapped(dir.read("job.err"));
	}

	size_t count(const std::string &text, const std::string &part) const
	{
		std::regex pattern(part);

		return std::distance(std::sregex_iterator(text.begin(), text.end(), pattern), {});
	}

	vs::Mpi mpi{ "mpich" };
	vs::Scratch dir;
};

TEST_F(Log, AJobThatCannotGoOnGetsItsVerdictUntouchedAndRunsOn)
{
	std::string log =
		await("verbscope record -o t --on-hang 'cat >>json; echo ran >>seen' -- " +
			      mpi.run(3, "./hung polls"),
		      "^ran", "cp job.err before; verbscope replay t >events; kill $job");

	EXPECT_THAT(vs::unwrapped(dir.read("before")),
		    HasSubstr("ranks 0 and 1 wait for each other"));
	EXPECT_THAT(dir.read("before"), HasSubstr(vs::line_of("hung.c", "POLL")));
	EXPECT_THAT(dir.read("events"), Not(HasSubstr("capture")));
	EXPECT_EQ(vs::gist(vs::Json::parse(dir.read("json"))), "hung deadlock/cycle 0,1");
	EXPECT_EQ(dir.read("seen"), "ran\n");
	EXPECT_EQ(dir.read("status"), "124\n") << log;
}

TEST_F(Log, AJobThatIsOnlySlowGetsOneNotice)
{
	await("verbscope record -o t --on-hang 'touch ran' -- " + mpi.run(3, "./hung late"),
	      "runs on", "sleep 3; touch stop");

	EXPECT_EQ(dir.read("job.err"), "verbscope: no progress for 2 s: ranks 0,2 wait for rank 1 "
				       "(asleep); the job runs on\n");
	EXPECT_EQ(dir.read("status"), "0\n");
	EXPECT_FALSE(dir.exists("ran"));
}

TEST_F(Log, ARankThatWorksBetweenFrequentPollsDoesNotHang)
{
	std::string log = await("verbscope record -o t --on-hang 'touch ran' -- " +
					mpi.run(3, "./hung works"),
				"no progress", "kill -USR2 $(cat ready.1)");

	EXPECT_THAT(log, HasSubstr("of rank 1 (running); the job runs on"));
	EXPECT_EQ(dir.read("status"), "0\n");
	EXPECT_FALSE(dir.exists("ran"));
}

TEST_F(Log, EachHangGetsItsVerdictButTheCommandRunsOnce)
{
	await("verbscope record -o t --on-hang 'echo ran >>seen' -- " + mpi.run(3, "./hung twice"),
	      "^ran",
	      "kill -USR2 $(cat ready.1); until grep -q " + vs::line_of("hung.c", "AGAIN") +
		      " job.err; do sleep 0.1; done; kill $job");
	EXPECT_EQ(dir.read("seen"), "ran\n");
}

TEST_F(Log, AFailedJobGetsOneVerdictAndKeepsItsStatus)
{
	vs::Result around = dir.record("t", mpi.run(3, "./hung crash"), "--on-hang 'touch ran'");
	vs::Result off = dir.run("VERBSCOPE_VERDICT=off verbscope record -o u -- " +
				 mpi.run(3, "./hung crash"));

	EXPECT_NE(around.status, 0);
	EXPECT_EQ(count(around.err, "rank 1 exited with status 7"), 1) << around;
	EXPECT_THAT(around.out, Not(HasSubstr("Cause")));
	EXPECT_FALSE(dir.exists("ran"));
	EXPECT_THAT(off.err, Not(HasSubstr("Cause")));
	EXPECT_THAT(dir.run("VERBSCOPE_VERDICT=soon verbscope record -o v -- true").err,
		    HasSubstr("VERBSCOPE_VERDICT"));
}

TEST_F(Log, InsideALauncherOneRankPrintsIt)
{
	std::string log = await(mpi.run(3, "verbscope record -o t -- ./hung guard"), "^Seen",
				"cp job.err before; kill $job");

	EXPECT_EQ(count(dir.read("before"), "Cause"), 1) << log;
	EXPECT_THAT(log, HasSubstr("collective-mismatch/operation"));
}

TEST_F(Log, ATimeLimitEndsInAVerdictThatShowsLocks)
{
	for (const std::string scene : { "mutex", "critical" }) {
		vs::Result result = dir.record(scene, mpi.run(3, "./hung " + scene),
					       "--stall-timeout 0:02 --on-hang 'cat >json'");
		vs::Json verdict = vs::Json::parse(dir.read("json"));

		EXPECT_EQ(vs::gist(verdict), "hung deadlock/cycle 0,1") << result;
		EXPECT_THAT(verdict["findings"].at(0)["evidence"].dump(), HasSubstr(scene));
		EXPECT_THAT(vs::unwrapped(result.err), HasSubstr("which is stuck in MPI_Recv"));
	}
}

// Ranks 0 and 1 hang at once, and rank 2 then writes hundreds of megabytes.
TEST_F(Log, AQuickVerdictKnowsOfRanksThatFellSilentLongBefore)
{
	vs::Result result =
		dir.record("t", mpi.run(3, "./hung cycle 2500000"), "--lossless --hang-timeout 2");
	vs::Json quick = vs::Json::parse(dir.run("verbscope diagnose --quick --json t").out);

	EXPECT_EQ(vs::gist(quick), "hung deadlock/cycle 0,1") << result;
	EXPECT_LT(quick["coverage"]["events"].num(), 1000000);
	EXPECT_GT(quick["coverage"]["events_before_ring"].num(), 4000000);
	EXPECT_EQ(quick["coverage"]["events_lost"].num(), 0);
	EXPECT_THAT(result.err, HasSubstr("older ones were not read"));

	// As if the recorder had been killed before it wrote the tail.
	dir.must("rm -r t/job/tail-*");
	quick = vs::Json::parse(dir.run("verbscope diagnose --quick --json t").out);
	EXPECT_EQ(vs::gist(quick), "hung deadlock/cycle 0,1");
	EXPECT_GT(quick["coverage"]["events"].num(), 5000000);
}

TEST_F(Log, APackedTraceReadsTheSameWithoutItsProgram)
{
	dir.record("t", mpi.run(3, "./hung guard"), "--hang-timeout 1");
	dir.must("mkdir t/results data; ln -s ../data t/data; "
		 "for in in t t/results t/data t/job; do echo not for the ticket >$in/notes; done");
	dir.must("verbscope pack -o t.tgz t && rm hung && mkdir tmp");
	for (const std::string reader : { "diagnose --json", "replay", "stacks --all", "stats" })
		EXPECT_EQ(dir.run("TMPDIR=tmp verbscope " + reader + " t.tgz").out,
			  dir.run("verbscope " + reader + " t").out);
	EXPECT_THAT(dir.run("verbscope diagnose t.tgz").out,
		    HasSubstr(vs::line_of("hung.c", "GUARDED")));
	EXPECT_THAT(dir.must("tar tf t.tgz").out, Not(HasSubstr("notes")));
	EXPECT_EQ(dir.run("verbscope diagnose t.tgz t").out, dir.run("verbscope diagnose t").out);
	EXPECT_EQ(dir.run("verbscope diagnose --hosts t.tgz").out, "");
	EXPECT_EQ(
		dir.must("verbscope replay --tail 1 --layer mpi t | awk '{ print $4, $5 }' | sort")
			.out,
		"0 MPI_Barrier\n1 MPI_Bcast\n2 MPI_Barrier\n");

	dir.must(
		"head -c -900 t.tgz >cut.tgz; ln -s t link; tar cf link.tar link; echo text >text; "
		"tar cPf up.tar --transform 's,^,../,' text");
	for (const auto &[call, reason] : std::map<std::string, std::string>{
		     { "pack -o t.tgz t", "exists" },
		     { "pack t", "needs -o" },
		     { "pack -o u.tgz none", "cannot open the trace none" },
		     { "diagnose cut.tgz", "cut.tgz" },
		     { "diagnose link.tar", "no plain file" },
		     { "diagnose up.tar", "no plain file" },
		     { "diagnose text", "not a whole one that 'pack' wrote" },
		     { "replay --tail 0 t", "from 1 on" },
		     { "export -o t.out t", "ends in .json" } }) {
		vs::Result result = dir.run("TMPDIR=tmp verbscope " + call);

		EXPECT_EQ(result.status, 2) << call;
		EXPECT_THAT(result.err, HasSubstr(reason));
	}
	EXPECT_EQ(dir.must("ls -A tmp").out, "");
}

// The output is more than a pipe holds, so the reader is still there when the signal comes.
TEST_F(Log, AReaderThatIsInterruptedLeavesNoCopy)
{
	dir.record("t", mpi.run(3, "./hung cycle 5000"), "--hang-timeout 1");
	dir.must("verbscope pack -o t.tgz t && mkdir tmp && mkfifo pipe");
	for (const std::string signal : { "TERM", "HUP", "ALRM" })
		EXPECT_EQ(dir.must("exec 3<>pipe; TMPDIR=tmp verbscope replay t.tgz >pipe & read "
				   "-u 3; "
				   "ls tmp | wc -l; kill -" +
				   signal + " $!; wait; ls tmp")
				  .out,
			  "1\n");
}
