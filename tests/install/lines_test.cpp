// Source lines where the job's programs are not.
#include "tests/harness/harness.hpp"

#include <zlib.h>

static const std::string READERS[] = { "diagnose", "replay", "replay --json", "replay --at end" };
static const std::string UNTIL_HUNG = "--stall-timeout 1 --timeout 100";

class CarriedLines : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpi.missing);
	}

	void build(const std::string &source, const std::string &flags = "-g") const
	{
		dir.must(mpi.cc + " " + flags + " " + vs::source(source) + " -o job");
	}

	void record_crash() const
	{
		build("examples/worker-crash.c");
		dir.record("t", mpi.run(4, "./job"));
	}

	std::string read(const std::string &trace) const
	{
		std::string all;

		for (const std::string &reader : READERS)
			all += dir.run("verbscope " + reader + " " + trace).out;
		return all;
	}

	// As the program's file gives them, with no help from the trace.
	std::string read_bare() const
	{
		dir.must("rm -rf bare && cp -r t bare && rm bare/*/lines.json");
		return read("bare");
	}

	void expect_same_without_program(const std::string &site) const
	{
		std::string expected = read_bare();

		EXPECT_TRUE(vs::contains(expected, site)) << expected;
		dir.must("rm job");
		EXPECT_EQ(read("t"), expected);
		EXPECT_FALSE(vs::contains(read("bare"), site));
	}

	vs::Mpi mpi{ "mpich" };
	vs::Scratch dir;
};

TEST_F(CarriedLines, OfARankThatDied)
{
	record_crash();
	expect_same_without_program("worker-crash.c:");
}

TEST_F(CarriedLines, OfACapturedStackInAnOptimisedProgram)
{
	build("tests/cases/mpi/rank_asleep.c", "-g -O2 -no-pie");
	dir.record("t", mpi.run(3, "./job"), UNTIL_HUNG);
	expect_same_without_program("rank_asleep.c:");
}

TEST_F(CarriedLines, OfVerbsCallsInARing)
{
	build("tests/cases/mpi/ok_sendrecv_rings.c");
	dir.must("verbscope-mpirun -n 3 --soft --ring 128K --trace t ./job");
	expect_same_without_program("ok_sendrecv_rings.c:");
}

TEST_F(CarriedLines, OfARecorderInsideTheLauncher)
{
	build("tests/cases/mpi/ok_sendrecv_rings.c");
	dir.must(mpi.run(3, "verbscope record -o t -- ./job"));
	expect_same_without_program("ok_sendrecv_rings.c:");
}

TEST_F(CarriedLines, OfFilesWhoseNamesAreNoUtf8)
{
	dir.must("cp " + vs::source("examples/worker-crash.c") + " $'caf\\xe9.c' && " + mpi.cc +
		 " -g caf?.c -o job && mkdir $'\\xff' && ln job $'\\xff/job'");
	dir.record("t", mpi.run(4, "./$'\\xff'/job"));

	std::string expected = read_bare();

	EXPECT_TRUE(vs::contains(expected, "caf\\xe9.c:")) << expected;
	dir.must("rm -r $'\\xff'");
	EXPECT_EQ(read("t"), expected);
}

TEST_F(CarriedLines, AreThoseOfTheRunAfterARebuild)
{
	build("examples/worker-crash.c", "-g -Wl,--build-id=none");
	dir.record("t", mpi.run(4, "./job"));

	std::string expected = read_bare();

	build("examples/halo-deadlock.c", "-g -Wl,--build-id=none");
	EXPECT_EQ(read("t"), expected);
}

TEST_F(CarriedLines, GiveWayToDebugInformationThatCameLater)
{
	build("examples/worker-crash.c");
	dir.must("mv job whole && strip -g -o job whole");
	dir.record("t", mpi.run(4, "./job"));
	EXPECT_FALSE(vs::contains(read("t"), "worker-crash.c:"));
	dir.must("mv whole job");
	EXPECT_TRUE(vs::contains(read("t"), "worker-crash.c:"));
}

TEST_F(CarriedLines, ThatAreDamagedCountAsNone)
{
	record_crash();

	std::string expected = read_bare(),
		    finding = dir.diagnose("t")["findings"].at(0)["kind"].str();

	dir.must("cp t/job/lines.json good");
	for (const std::string damage :
	     { "head -c 100 good >$f", ": >$f", "sed 's/crash.c\",/&1/g' good >$f",
	       "head -c 4096 /bin/sh >$f", "echo '[1]' >$f", "mkdir $f", "mkfifo $f",
	       "ln -s /dev/zero $f", "truncate -s 1G $f" }) {
		SCOPED_TRACE(damage);
		dir.must("f=t/job/lines.json; rm -r $f; " + damage);
		EXPECT_EQ(read("t"), expected);
		dir.must("mv job away");
		EXPECT_FALSE(vs::contains(dir.must("verbscope replay t").out, "worker-crash.c:"));
		EXPECT_EQ(dir.diagnose("t")["findings"].at(0)["kind"].str(), finding);
		dir.must("mv away job");
	}
}

TEST_F(CarriedLines, OfTheWrongShapeUnderAGoodSealDoNoHarm)
{
	record_crash();

	std::string expected = read_bare();
	std::string program = dir.must("grep -oP '\"\\w+:[^\"]*/job\"' t/job/lines.json").out;
	std::string address =
		dir.must("grep -oP '\"\\w+\"(?=:\\[\\[\"main)' t/job/lines.json | head -n 1").out;

	program.pop_back();
	address.pop_back();
	for (const std::string frames :
	     { "7", "[]", "[7,null]", "[[1,2,\"x\"]]", "[[\"f\",\"g.c\",7]]" }) {
		std::string body =
			"{\"programs\":{" + program + ":{" + address + ":" + frames + "}}";
		uLong seal = crc32(0, reinterpret_cast<const Bytef *>((body + "}").c_str()),
				   body.size() + 1);

		dir.write("t/job/lines.json", body + ",\"crc32\":" + std::to_string(seal) + "}");
		// The last one is well formed, which shows that the seal is good.
		EXPECT_EQ(read("t") == expected, !vs::contains(frames, "g.c")) << frames;
	}
}

TEST_F(CarriedLines, AreNeverAddedByReading)
{
	const std::string listing = "find t -printf '%p %s %T@\\n' | sort";

	record_crash();
	dir.must("rm t/job/lines.json");

	std::string before = dir.must(listing).out;

	read("t");
	dir.diagnose("t");
	EXPECT_EQ(dir.must(listing).out, before);
}
