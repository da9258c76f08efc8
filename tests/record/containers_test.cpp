// The three ways to record a job in containers, as an ordinary user. Bubblewrap makes them.
#include "tests/record/mishaps.hpp"

extern "C" {
#include "format/layout.h"
}

static const std::string PATIENT = " verbscope record -o t --timeout 100 ";
static const std::string RECORD = PATIENT + "--hang-timeout 1 ";
// Lets a rank see the preload where the recorder has it, and then the buffers too.
static const std::string PRELOAD = " --ro-bind .tree $PWD/.tree ";
static const std::string SHARED = PRELOAD + " --bind /dev/shm /dev/shm ";
static const std::string DEADLOCK = "hung deadlock/cycle 0,1";

class Containers : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing + vs::missing_program("bwrap"));
		dir.must("mkdir app && " + mpi.cc + " -g -pthread -o app/mishaps " +
			 vs::source("tests/record/mishaps.c") + " && cp " +
			 vs::source("tests/record/container") + " .");
		VS_SKIP_IF(run("./container true").status ? "no user namespaces" : "");
	}

	// Ranks in different containers can share no memory.
	vs::Result run(const std::string &line)
	{
		return dir.run_as_user("rm -rf t; export UCX_TLS=tcp,self UCX_NET_DEVICES=lo "
				       "MPIR_CVAR_NOLOCAL=1; " +
				       line);
	}

	std::string ranks(const std::string &options, const std::string &scene) const
	{
		return mpi.run(2, "./container " + options + " /app/mishaps " + scene);
	}

	// Outside, where the program is not.
	void expect_verdict(const std::string &gist, const std::string &word) const
	{
		EXPECT_EQ(vs::gist(dir.diagnose("t")), gist);
		EXPECT_THAT(dir.run("verbscope diagnose t").out,
			    HasSubstr(vs::mishap_at(dir, word)));
	}

	static void expect_unharmed(const vs::Result &result, const std::string &message)
	{
		EXPECT_EQ(result.status, 0) << result;
		EXPECT_EQ(result.out, "done\n");
		EXPECT_THAT(result.err, HasSubstr(message));
	}

	vs::Mpi mpi{ "mpich" };
	vs::Scratch dir;
};

TEST_F(Containers, OneForTheWholeJob)
{
	run("./container --unshare-all --clearenv --setenv PATH /opt/verbscope/bin:/usr/bin" +
	    RECORD + mpi.run(2, "/app/mishaps deadlock"));
	expect_verdict(DEADLOCK, "STUCK");
}

TEST_F(Containers, OneWithTheHostsProcIsRefused)
{
	vs::Result result = run("./container --unshare-pid --bind /proc /proc" + RECORD + "true");

	EXPECT_EQ(result.status, 125);
	EXPECT_THAT(result.err, HasSubstr("/proc does not show the pids of this container"));
}

TEST_F(Containers, OneForEachRankAndItsRecorder)
{
	// The launcher may kill the ranks and return, while their recorders finish.
	run(ranks(PATIENT, "crash") + "; until [ $(ls t/host-*/" VS_LINES
				      " | wc -l) = 2 ]; do sleep 0.1; done 2>/dev/null");
	expect_verdict("failed rank-died/abort 1", "CRASH");
}

// The ranks then have the same pid, and cannot see their launcher.
TEST_F(Containers, OneForEachRankWithItsOwnPids)
{
	expect_unharmed(run(ranks("--unshare-pid" + PATIENT, "well")), "");
	EXPECT_EQ(vs::gist(dir.diagnose("t")), "healthy");
	EXPECT_THAT(dir.run_as_user(ranks("--unshare-pid" + PATIENT, "well")).err,
		    HasSubstr("never overwrites"));
	// The launcher would kill the second container, with its recorder, once the first has gone.
	dir.write("rank", "./container --unshare-pid" + RECORD +
				  "/app/mishaps deadlock; touch gone.$PMI_RANK\n"
				  "until [ -e gone.0 -a -e gone.1 ]; do sleep 0.1; done\n");
	run(mpi.run(2, "sh rank"));
	expect_verdict(DEADLOCK, "STUCK");
}

TEST_F(Containers, BelowARecorderGiveTheirLinesToAReaderInside)
{
	run(RECORD + ranks(SHARED, "deadlock"));
	EXPECT_EQ(vs::gist(dir.diagnose("t")), DEADLOCK);
	EXPECT_THAT(dir.run("verbscope diagnose t").out, HasSubstr("/app/mishaps is not on this"));
	EXPECT_THAT(dir.run_as_user("./container verbscope diagnose t").out,
		    HasSubstr(vs::mishap_at(dir, "STUCK")));
}

// Their host has another name and its own /dev/shm, so they bring a recorder.
TEST_F(Containers, BelowARecorderOnAnotherHostShareOne)
{
	vs::Result result =
		run("mkdir shm; VERBSCOPE_SCRATCH=/dev/shm" + RECORD +
		    ranks("--bind . $PWD --bind shm /dev/shm --unshare-uts --hostname far",
			  "deadlock"));

	EXPECT_THAT(result.err, Not(HasSubstr("untraced")));
	EXPECT_EQ(dir.must("cd t; echo host-*").out, "host-far\n");
	expect_verdict(DEADLOCK, "STUCK");
}

TEST_F(Containers, BelowARecorderThatTheyCannotReachRunUntraced)
{
	for (const std::string &options : { std::string(), PRELOAD, SHARED + "--unshare-pid",
					    SHARED + "--unsetenv LD_PRELOAD" }) {
		SCOPED_TRACE(options);
		expect_unharmed(run("verbscope record -o t " + ranks(options, "well")),
				"run `verbscope record` inside it");
		EXPECT_EQ(vs::gist(dir.diagnose("t")), "unknown");
	}
}

TEST_F(Containers, ThatHideOneRankDoNotGetItBlamed)
{
	vs::Result result = run("verbscope record -o t --timeout 4 " +
				mpi.run(1, "app/mishaps deadlock : -n 1 ./container --unshare-pid" +
						   SHARED + "/app/mishaps deadlock"));

	EXPECT_THAT(result.err, HasSubstr("rank 1 went untraced, in a container"));
	EXPECT_THAT(dir.run("verbscope diagnose t").out,
		    testing::AllOf(HasSubstr("Blind spot: rank 1"), Not(HasSubstr("(proven)"))));
}
