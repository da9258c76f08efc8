// Many processes, many threads, and sudden deaths.
#include "tests/softdev/expect.hpp"

#include <csignal>

using vs::printed;
using vs::succeeded;

TEST(Ring, Of320ExchangesData)
{
	EXPECT_EQ(vs::Scratch().must("verbscope soft soft-ring -n 320 -r 10", 600).out,
		  "3200 messages\n");
}

TEST(Ring, OfThreadsExchangesData)
{
	for (const std::string waiting : { "", "-e" })
		EXPECT_EQ(vs::Scratch()
				  .must("verbscope soft soft-ring -n 3 -j 4 -r 200 " + waiting)
				  .out,
			  "2400 messages\n");
}

TEST(Ring, RunsForAnOrdinaryUserWithoutPtraceOrFiles)
{
	vs::Scratch dir;

	ASSERT_EQ(dir.run("confined touch file").status, 128 + SIGSYS);
	EXPECT_EQ(dir.run_as_user("confined verbscope soft soft-ring -n 4 -s 2000000").out,
		  "40 messages\n");
}

TEST(Ring, IsTracedForAnOrdinaryUser)
{
	vs::Scratch dir;

	EXPECT_TRUE(succeeded(dir.run_as_user("verbscope record --soft -o t soft-ring -n 4")));
	vs::expect_healthy(dir, "t", 4);
}

static size_t count(const std::string &text, const std::string &part)
{
	size_t found = 0;

	for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at++)
		found++;
	return found;
}

// Confined, no process can have made a file. The segments are looked for afterwards.
TEST(Kills, In200RunsLeaveNoPeerStuckAndNothingBehind)
{
	vs::Scratch dir;

	dir.write("one",
		  "echo fabric ${VERBSCOPE_FABRIC%:*}\n"
		  "exec soft-ring -n 3 -t 8 -s $(($1 % 3 * 300000 + 2000)) -j $(($1 % 2 + 1)) "
		  "$(test $(($1 % 5)) = 0 && echo -e) -k $1\n");

	vs::Result runs = dir.run("seq 200 | xargs -n 1 -P 2 confined verbscope soft sh one", 600);

	EXPECT_TRUE(succeeded(runs));
	EXPECT_EQ(count(runs.out, "killed rank"), 200);
	EXPECT_EQ(count(runs.out, "retry counter exceeded"), 100 * 2 + 100 * 2 * 2);
	EXPECT_GE(count(runs.out, "amid traffic"), 100);
	EXPECT_EQ(count(runs.out, "fabric "), 200);
	dir.write("log", runs.out);
	EXPECT_EQ(dir.must("awk 'NR == FNR { made[$0]; next } (\"fabric \" $2) in made' log "
			   "/proc/sysvipc/shm")
			  .out,
		  "");
}

// Each process then inherits the links of a dead one, in whatever state they were left.
TEST(Kills, LeaveTheFabricFitForUse)
{
	EXPECT_TRUE(printed(
		vs::Scratch().must("verbscope soft sh -ec 'for seed in $(seq 40); do "
				   "soft-ring -n 3 -t 8 -s 900000 -k $seed; done; soft-ring -n 4'"),
		"\n40 messages\n"));
}

TEST(Waiting, RanksSleepWhenTheyOutnumberTheCores)
{
	vs::Scratch dir;

	dir.write("crowd", "soft-idle & first=$!; soft-idle 100; status=$?; kill $first; wait; "
			   "exit $status\n");
	EXPECT_TRUE(succeeded(dir.run("cpu=$(taskset -pc $$ | grep -o '[0-9]*$'); "
				      "taskset -c $cpu verbscope soft sh crowd")));
}
