// The command line, the output folder, and what the job inherits.
#include "tests/record/babeltrace.hpp"

using vs::Printout;
using vs::says_only;

TEST(Record, WritesATraceAndSaysNothing)
{
	vs::Scratch dir;
	vs::Result result = dir.record("t", "scripted-rank emit=3 exit=7");
	vs::Json manifest = vs::Json::parse(dir.read("t/verbscope.json"));
	Printout trace(dir);

	EXPECT_EQ(result.status, 7);
	EXPECT_EQ(result.out + result.err, "");
	EXPECT_EQ(manifest["format"].num(), 2);
	EXPECT_EQ(trace.events.front().str("run"), manifest["run"].str());
	EXPECT_EQ(trace.events.front().str("command"), "scripted-rank");
	EXPECT_EQ(trace.all("mpi_send").size(), 3U);
	EXPECT_EQ(trace.only("process_end").num("pid"), trace.only("process_seen").num("pid"));
	EXPECT_EQ(trace.only("process_end").num("events"), 3);
	EXPECT_EQ(trace.only("process_end").num("status"), 7 << 8);
	EXPECT_EQ(trace.events.back().name, "record_end");
}

TEST(Record, PassesStreamsAndStatusThrough)
{
	vs::Scratch dir;
	vs::Result result =
		dir.run("echo in | verbscope record -o t sh -c 'cat; echo err >&2; kill -SEGV $$'");

	EXPECT_EQ(result.status, 128 + SIGSEGV);
	EXPECT_EQ(result.out, "in\n");
	EXPECT_EQ(result.err.substr(0, result.err.find("verbscope: traced no rank")), "err\n");
}

TEST(Record, LeavesTheJobItsDescriptorsLimitsAndSignals)
{
	vs::Scratch dir;

	dir.write("look", "exec 2>/dev/null; ls /proc/$$/fd; ulimit -Sn; umask\n");
	for (const std::string job : { "sh look", "grep -E ^Sig[BI] /proc/self/status" }) {
		std::string setting = "rm -rf t; ulimit -Sn 200; umask 027; exec 7</dev/null <&-; "
				      "env --ignore-signal=CHLD,HUP --block-signal=USR1 ";

		EXPECT_EQ(dir.must(setting + "verbscope record -o t -- " + job).out,
			  dir.must(setting + job).out);
	}
}

TEST(Record, KeepsTheUsersPreloadFirst)
{
	vs::Scratch dir;
	std::string out = dir.must("verbscope record -o u -- env LD_PRELOAD=libm.so.6 "
				   "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 "
				   "verbscope record -o t -- printenv LD_PRELOAD")
				  .out;

	EXPECT_EQ(out.substr(0, 11), "libm.so.6:/");
	EXPECT_TRUE(vs::contains(out, "libverbscope-preload.so\n")) << out;
}

TEST(Record, RefusesBadCalls)
{
	vs::Scratch dir;
	const std::pair<const char *, const char *> calls[] = {
		{ "", "needs a folder" },
		{ "-- touch ran", "needs a folder" },
		{ "-o -- touch ran", "needs a folder" },
		{ "-o --timeout 5 touch ran", "not '--timeout'" },
		{ "-o t --timeout 1,5 touch ran", "not '1,5'" },
		{ "-o t", "needs a command" },
		{ "-o t --timeout", "--timeout needs a value" },
		{ "-o t --timeout 0 touch ran", "above zero" },
		{ "-o t --stall-timeout 0 touch ran", "above zero" },
		{ "-o t --hang-timeout soon touch ran", "not 'soon'" },
		{ "-o t --grace -1 touch ran", "not '-1'" },
		{ "-o t --ring 4K touch ran", "at least 128K" },
		{ "-o t --rnig 1M touch ran", "no option '--rnig'" },
		{ "-o t -xy touch ran", "no option '-xy'" },
		{ "-o t --fault port-down touch ran", "add --soft" },
		{ "-o t --iwarp touch ran", "add --soft" },
	};

	for (const auto &[arguments, message] : calls) {
		vs::Result result = dir.run(std::string("verbscope record ") + arguments);

		EXPECT_EQ(result.status, 125) << arguments;
		EXPECT_TRUE(says_only(result, message));
	}
	EXPECT_EQ(dir.must("ls -A").out, "");
	EXPECT_TRUE(vs::contains(dir.must("verbscope record --help").out, "--hang-timeout"));
}

TEST(Record, NeverOverwrites)
{
	vs::Scratch dir;
	const std::string listing = "find . -type f -exec cksum {} + | sort";

	dir.must("mkdir t full && touch file full/.keep && verbscope record -o t true");
	std::string before = dir.must(listing).out;

	for (const char *output : { "t", "full", "file", "." }) {
		vs::Result result = dir.record(output, "touch ran");

		EXPECT_EQ(result.status, 125);
		EXPECT_TRUE(says_only(result, "already exists"));
	}
	EXPECT_EQ(dir.must(listing).out, before);
}

TEST(Record, RefusesAnOutputItCannotWrite)
{
	vs::Scratch dir;

	dir.must("mkdir -m 555 closed");
	for (const auto &[output, cause] : { std::pair{ "closed", "Permission denied" },
					     { "closed/t", "Permission denied" },
					     { "no/such", "No such file" } }) {
		vs::Result result = dir.run_as_user(std::string("verbscope record -o ") + output +
						    " touch ran");

		EXPECT_EQ(result.status, 125);
		EXPECT_TRUE(says_only(result, std::string(output) + ": " + cause));
	}
	EXPECT_FALSE(dir.exists("ran"));
}

TEST(Record, LeavesNoTraceOfACommandThatCannotRun)
{
	vs::Scratch dir;

	dir.write("text", "");
	for (const auto &[job, status] : { std::pair{ "./missing", 127 }, { "./text", 126 } }) {
		vs::Result result = dir.record("t", job);

		EXPECT_EQ(result.status, status);
		EXPECT_TRUE(says_only(result, std::string("cannot run ") + job));
		EXPECT_FALSE(dir.exists("t"));
	}
}

TEST(Record, WorksWithOddPaths)
{
	vs::Scratch dir;
	const std::string output = "a b:c%s\n\xff\"/" + std::string(250, 'x') + "//";
	const std::string tree = vs::quote("my tools:$LIB");

	dir.must("mkdir -p " + tree + " " + vs::quote(output) + " && cp -r " + vs::built("") +
		 "{bin,lib,programs} " + tree + " && cd " + tree +
		 " && mv programs/scripted-rank 'programs/.a b-1'");
	vs::Result result = dir.must("TMPDIR=/missing " + tree + "/bin/verbscope record -o " +
				     vs::quote(output) + " " + tree + "/programs/.a\\ b-1 emit=2");

	EXPECT_EQ(result.err, "");
	EXPECT_EQ(Printout(dir, output).all("mpi_send").size(), 2U);
}

TEST(Record, SaysWhyItCannotTrace)
{
	vs::Scratch dir;
	const std::string longer = std::string(80, 's');

	dir.must("mkdir " + longer);
	for (const auto &[setting, cause] :
	     { std::pair<std::string, std::string>{ "PATH=/missing", "lttng-tools" },
	       { "VERBSCOPE_SCRATCH=missing", "No such file" },
	       { "VERBSCOPE_SCRATCH=" + longer, "too long" } }) {
		std::string record = setting + " " + vs::built("bin/verbscope") + " record -o t ";
		vs::Result strict = dir.run(record + "/bin/echo ran");
		vs::Result lenient = dir.run(record + "--best-effort /bin/sh -c "
						      "'echo ran$VERBSCOPE_PAGES; exit 3'");

		EXPECT_EQ(strict.status, 125);
		EXPECT_EQ(strict.out, "");
		EXPECT_TRUE(says_only(strict, cause));
		EXPECT_EQ(lenient.status, 3);
		EXPECT_EQ(lenient.out, "ran\n");
		EXPECT_TRUE(vs::contains(lenient.err, "running the job untraced")) << lenient;
		EXPECT_FALSE(dir.exists("t"));
	}
}

TEST(Record, RaisesSoftLimitsAndNamesHardOnes)
{
	vs::Scratch dir;

	for (const std::string limit : { "n 64", "f 1000" }) {
		vs::Result refused = dir.run("ulimit -" + limit + "; verbscope record -o t true");

		EXPECT_EQ(refused.status, 125);
		EXPECT_TRUE(says_only(refused, "ulimit -H" + limit.substr(0, 1)));
	}
	dir.must("ulimit -Sn 64 -Sf 1000; verbscope record -o t scripted-rank emit=2");
	EXPECT_EQ(Printout(dir).all("mpi_send").size(), 2U);
}

TEST(Record, KeepsItsTimeoutWhenUntraced)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.record("no/such", "sleep 1000", "--best-effort --timeout 0.1").status, 124);
}

TEST(Record, KeepsTheTracePrivateWhateverTheUmask)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("umask 0; verbscope record -o t scripted-rank emit && "
			   "find t -printf '%y%m\\n' | sort -u")
			  .out,
		  "d700\nf600\n");
}
