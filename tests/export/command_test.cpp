// What `export` does with its output, whatever goes wrong.
#include "tests/export/traces.hpp"

#include <csignal>

using namespace testing;

class Export : public TestWithParam<std::string>
{
      protected:
	void SetUp() override
	{
		vs::unpack_traces(dir);
		dir.must("mkdir out");
	}

	std::string left_over() const
	{
		return dir.must("ls -A out").out;
	}

	void expect_refused(const std::string &line, const std::string &cause) const
	{
		std::string before = left_over();
		vs::Result result = dir.run(line);

		EXPECT_EQ(result.status, 2) << line;
		EXPECT_EQ(result.out, "") << line;
		EXPECT_THAT(result.err, MatchesRegex("verbscope: [^\n]*" + cause + "[^\n]*\n"));
		EXPECT_EQ(left_over(), before) << line;
	}

	// Starts an export that cannot finish: it has a warning to print, and stderr is a full
	// pipe.
	std::string stalled() const
	{
		return "truncate -s -9 $(ls rping/job/ust/pid/rping*/traffic_0 | head -1)\n"
		       "mkfifo pipe; exec 3<>pipe; dd if=/dev/zero of=pipe oflag=nonblock "
		       "2>/dev/null\n" +
		       command + "-o out/x rping 2>&3 &\n" +
		       "until find out -type f | grep -q .; do sleep 0.05; done\n";
	}

	vs::Scratch dir;
	std::string command = "verbscope export --format " + GetParam() + " ";
};

INSTANTIATE_TEST_SUITE_P(, Export, Values("perfetto", "otf2"),
			 [](const auto &each) { return each.param; });

TEST_P(Export, NeverOverwrites)
{
	dir.must("echo mine >out/file; mkdir out/full; echo mine >out/full/traces.otf2; ln -s "
		 "nowhere out/link");
	for (const char *name : { "out/file", "out/full", "out/link", "rping", "." })
		expect_refused(command + "-o " + name + " rping", "exists, and is not overwritten");
	EXPECT_EQ(dir.read("out/file") + dir.read("out/full/traces.otf2"), "mine\nmine\n");
}

TEST_P(Export, KeepsWhatAppearedWhileItWrote)
{
	vs::Result result =
		dir.run(stalled() + "echo mine >out/x; head -c 32768 <&3 >/dev/null; wait $!");

	EXPECT_EQ(result.status, 2);
	EXPECT_EQ(dir.read("out/x"), "mine\n");
	EXPECT_EQ(left_over(), "x\n");
}

TEST_P(Export, LeavesNothingAfterASignal)
{
	vs::Result result = dir.run(stalled() + "kill $!; wait $!");

	EXPECT_EQ(result.status, 128 + SIGTERM);
	EXPECT_EQ(result.leftovers, 0);
	EXPECT_EQ(left_over(), "");
}

TEST_P(Export, LeavesNothingAfterAFailure)
{
	// The harness keeps stderr in a file, whose start is still within the limit.
	expect_refused("ulimit -f 1; " + command + "-o out/x rping", "cannot write out/x: .*large");
	// So little is spooled that libotf2 is the first to write.
	expect_refused("prlimit --fsize=100 " + command + "-o out/x --to 0 rping", "large");
	expect_refused(command + "-o out/x absent", "absent");
	expect_refused(command + "-o out/x", "needs a trace");
	expect_refused(command + "-o out/no/x rping", "No such file");
	expect_refused(command + "-o out/x --from 1h rping", "later than the trace's last event");
	expect_refused(command + "-o out/x --from 2 --to 1s rping", "later than --to");
	expect_refused(command + "-o out/x --to soon rping", "--to takes a time");
	expect_refused(command + "rping", "needs -o");
	expect_refused(command + "--format svg -o out/x rping", "not 'svg'");
	expect_refused("verbscope export -o out/x rping", "needs --format");
}

TEST_P(Export, WorksForAnOrdinaryUserWithOddPaths)
{
	dir.must("mv rping 'a trace'; chmod -R a+rwX out 'a trace'");
	vs::Result result =
		dir.run_as_user("umask 027; " + command + "-o 'out/an export' 'a trace/'");

	EXPECT_EQ(result.status, 0) << result;
	EXPECT_EQ(left_over(), "an export\n");
	EXPECT_EQ(dir.must("stat -c %a out/*").out, GetParam() == "otf2" ? "750\n" : "640\n");
}

TEST(ExportOutput, IsAFileAStreamOrCompressed)
{
	vs::Scratch dir;
	const std::string command = "verbscope export --format Perfetto rping -o ";

	vs::unpack_traces(dir);
	dir.must(command + "a.json && " + command + "a.json.gz && " + command + "- >b.json");
	dir.must("cmp a.json b.json && gunzip <a.json.gz | cmp - a.json");
	EXPECT_EQ(dir.must(command + "- | true").err, "");
	EXPECT_THAT(dir.run(command + "- >/dev/full").err, HasSubstr("No space left"));
	dir.must("mkdir empty && verbscope export --format otf2 -o empty rping && test -s "
		 "empty/traces.otf2");
}
