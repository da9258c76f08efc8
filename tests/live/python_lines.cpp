#include "tests/live/live.hpp"

#include <set>

void vs::expect_python_lines(const std::string &python)
{
	const std::string job = Mpi("mpich").run(1, python + " " + job_file("lines.py"));
	std::set<std::string> files;
	Scratch dir;

	Result failed = dir.record("t", job + " raises");
	std::vector<Json> sends = named(dir.replay("t", "--event mpi_send"), "mpi_send");
	ASSERT_GT(sends.size(), 1000) << failed;
	for (const Json &send : sends) {
		std::string site = send["site"].str();

		ASSERT_EQ(site.substr(site.find(':') + 1), send["fields"]["tag"].dump()) << site;
		files.insert(site.substr(0, site.find(':')));
	}
	EXPECT_THAT(files, testing::UnorderedElementsAre("made.py", "mäde.py", "成.py", "🐍.py"));

	Json verdict = dir.diagnose("t"), raised = verdict["findings"].at(0)["evidence"].at(1);
	EXPECT_EQ(gist(verdict), "failed rank-died/exception 0");
	EXPECT_EQ(raised["event"].str(), "KeyError");
	EXPECT_EQ(raised["site"].str(), line_of("lines.py", "RAISE"));
	EXPECT_EQ(raised["function"].str(), "fail");
	EXPECT_EQ(raised["callers"].str(), line_of("lines.py", "CALLER"));
	EXPECT_EQ(dir.run("grep -rq s3cret t").status, 1)
		<< "the exception's message is in the trace";

	std::string stacks = dir.must(started(job + " asleep", 1) +
				      "verbscope attach -o a $job >verdict; kill $job; wait; "
				      "verbscope stacks a")
				     .out;
	EXPECT_THAT(stacks, HasSubstr("<module>  " + line_of("lines.py", "MAIN") + "\n"));
	EXPECT_THAT(stacks, HasSubstr("nap  " + line_of("lines.py", "THREAD") + "\n"));
}
