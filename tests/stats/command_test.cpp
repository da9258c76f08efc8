// `verbscope stats` on recorded jobs.
#include "tests/cluster/expect.hpp"
#include "tests/stats/figures.hpp"
#include "tests/stats/odd_names.hpp"
#include "tests/stats/window_job.hpp"

static vs::Json stats(const vs::Scratch &dir, const std::string &trace)
{
	return vs::Json::parse(dir.must("verbscope stats --json " + trace).out);
}

TEST(Stats, CountsWhatAJobDid)
{
	vs::Scratch dir;

	dir.must(vs::marathon(3, "--lossless", "exchange 40 well") + " && mv t 'a b'");

	vs::Json figures = stats(dir, "'a b/'");
	vs::Result text = dir.must("verbscope stats 'a b'");
	size_t posts = vs::named(dir.replay("a b"), "post_send").size();
	long long placed = 0;

	EXPECT_EQ(
		vs::columns(figures["ranks"], { "messages_sent", "bytes_received", "collectives" }),
		"40 160 4; 40 160 4; 40 160 4");
	EXPECT_EQ(vs::row_of(figures["mpi_calls"], "function", "MPI_Sendrecv")["calls"].num(), 120);
	for (const vs::Json &pair : figures["matrix"].items()) {
		bool is_next = pair["to"].num() == (pair["from"].num() + 1) % 3;

		EXPECT_EQ(pair["bytes"].num(), is_next ? 160 : 0) << pair;
		placed += pair["work_requests"].num();
	}
	EXPECT_EQ(placed, posts);
	for (const vs::Json &queue : figures["queues"].items())
		EXPECT_LE(queue["high_water"].num(), queue["capacity"].num()) << queue;
	EXPECT_GE(vs::row_of(figures["latencies"], "completion", "delivery")["count"].num(), 120);
	EXPECT_EQ(figures["coverage"]["events"].num(),
		  dir.diagnose("a b")["coverage"]["events"].num());
	EXPECT_TRUE(vs::printed(text, "  from \\ to  rank 0  rank 1  rank 2\n"
				      "  rank 0          -   160 B       -\n"));
	EXPECT_TRUE(vs::printed(text, "more; --all shows them"));
	EXPECT_FALSE(vs::printed(dir.must("verbscope stats --all 'a b'"), "more; --all"));
	EXPECT_TRUE(vs::printed(dir.run("verbscope stats 'a b' >/dev/full"), "cannot write"));
}

TEST(Stats, ShowsNamesAsText)
{
	vs::Scratch dir;

	vs::record_odd_names(dir);

	vs::Json figures = stats(dir, "t");
	vs::Result text = dir.must("verbscope stats t");
	std::string comm = vs::ODD_COMM + " at " + vs::ODD_FILE + ":7";

	EXPECT_EQ(figures["ranks"].at(0)["host"].str(), vs::ODD_HOST);
	EXPECT_EQ(vs::row_of(figures["communicators"], "name", comm)["messages"].num(), 1);
	EXPECT_TRUE(vs::printed(text, vs::ODD_HOST));
	EXPECT_TRUE(vs::printed(text, comm));
	EXPECT_TRUE(vs::is_harmless(text.out + text.err));

	vs::Json finding = dir.diagnose("t")["findings"].at(0);

	EXPECT_EQ(finding["where"].at(0)["host"].str(), vs::ODD_HOST);
	EXPECT_TRUE(vs::contains(finding["evidence"].at(0)["site"].str(), vs::ODD_FILE));
	for (std::string command : { "diagnose", "replay", "replay --at 60" }) {
		text = dir.run("verbscope " + command + " t");
		EXPECT_TRUE(vs::printed(text, vs::ODD_FILE)) << command;
		EXPECT_TRUE(vs::is_harmless(text.out + text.err)) << command;
		EXPECT_TRUE(vs::is_harmless(dir.run("verbscope " + command + " --json t").out));
	}
}

TEST(Stats, SaysWhatIsWrongWithItsCall)
{
	vs::Scratch dir;

	for (const auto &[words, complaint] :
	     { std::pair{ "", "needs a trace" },
	       { "absent", "absent" },
	       { "--fast .", "no option --fast" },
	       { "--rank 3-1 .", "--rank takes a rank or a list" },
	       { "--to soon .", "--to takes a time" },
	       { "--from 2 --to 1 .", "--from is later than --to" },
	       { "--compare .", "--compare takes two traces, not 1" },
	       { "--compare absent .", "absent" } }) {
		vs::Result result = dir.run(std::string("verbscope stats ") + words);

		EXPECT_EQ(result.status, 2);
		EXPECT_EQ(result.out, "");
		EXPECT_TRUE(vs::printed(result, complaint));
	}
	EXPECT_TRUE(vs::printed(dir.must("verbscope stats --help"), "verbscope stats trace"));
}

TEST(Stats, CountsWindowsAndFiles)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::Scratch dir;

	ASSERT_EQ(vs::record_windows(dir).status, 0);

	vs::Json figures = stats(dir, "t");
	vs::Result text = dir.must("verbscope stats t");

	EXPECT_EQ(vs::columns(figures["windows"], { "puts", "put_bytes", "gets", "get_bytes",
						    "atomics", "atomic_bytes" }),
		  "2 36 1 8 3 28");
	EXPECT_EQ(vs::columns(figures["epochs"], { "fences", "locks" }), "6 2");
	EXPECT_EQ(vs::row_of(figures["files"], "calls", "collective")["read_bytes"].num(), 24);
	EXPECT_EQ(vs::row_of(figures["files"], "calls", "collective")["write_bytes"].num(), 108);
	EXPECT_EQ(vs::row_of(figures["files"], "calls", "independent")["read_bytes"].num(), 12);
	EXPECT_TRUE(vs::printed(text, "  MPI_Win_create at windows.c:"));
	EXPECT_TRUE(vs::printed(text, "Rank to rank, through windows\n"
				      "  from \\ to  rank 0  rank 1  rank 2\n"
				      "  rank 0          -    16 B       -\n"
				      "  rank 1       12 B       -    20 B\n"
				      "  rank 2       16 B     8 B       -\n"));
	EXPECT_EQ(dir.must("verbscope replay --rank 2 --peer 0 --layer mpi t | awk '{ print $5 }' "
			   "| xargs")
			  .out,
		  "MPI_Win_start MPI_Accumulate MPI_Win_complete MPI_Win_lock MPI_Fetch_and_op "
		  "MPI_Win_unlock\n");
}
