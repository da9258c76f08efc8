// What stays when a job writes more than its trace may hold.
#include "tests/cluster/expect.hpp"
#include "tests/record/babeltrace.hpp"

static long long bytes_in(const vs::Scratch &dir, const std::string &trace)
{
	return std::stoll(dir.must("du -bs " + trace).out);
}

// A lap takes over 300 bytes of the trace.
TEST(Bound, AJobThatWouldWrite3GBLeavesAtMost1GiBAndItsDeadlockIsProven)
{
	vs::Mpi mpi("openmpi");
	VS_SKIP_IF(mpi.missing);
	vs::Scratch dir;

	vs::build_marathon(dir, mpi);
	vs::Result result = dir.run("verbscope record -o t --hang-timeout 3 " +
					    mpi.run(2, "./marathon exchange 10000000 in_deadlock"),
				    900);
	vs::Json verdict = vs::Json::parse(dir.run("verbscope diagnose --json t", 900).out);

	EXPECT_EQ(result.status, vs::ENDED_BY_RECORD);
	EXPECT_TRUE(vs::printed(result, "dropped traffic of the first "));
	EXPECT_LE(bytes_in(dir, "t"), 1LL << 30);
	EXPECT_EQ(vs::gist(verdict), "hung deadlock/cycle 0,1") << verdict;
	EXPECT_EQ(verdict["findings"].at(0)["confidence"].str(), "proven") << verdict;
	dir.must("rm -r t");
}

TEST(Bound, RingOffIsAsPeopleTypeIt)
{
	vs::Scratch dir;

	for (const std::string off : { "off", "OFF", "Off" }) {
		EXPECT_EQ(dir.must("verbscope record -o " + off + " --ring " + off +
				   " scripted-rank emit")
				  .err,
			  "");
		EXPECT_EQ(vs::Json::parse(dir.read(off + "/verbscope.json"))["ring"].num(), 0);
	}
}

// Also while the job runs, and also if the quiet one has long ended.
TEST(Bound, AChattyRankDoesNotPushOutAQuietOnesTraffic)
{
	vs::Scratch dir;
	const std::string quiet = "babeltrace2 t | grep -cE 'mpi_send.* count = [1-5],'";

	dir.write("job", "RANK=0 scripted-rank emit=5 raise=9\n"
			 "RANK=1 scripted-rank emit=200000 ready await\n");
	vs::Child run = dir.start("verbscope record -o t --ring 256K --lossless sh job");

	vs::await_ready(run);
	EXPECT_TRUE(vs::eventually(
		[&] { return dir.run("ls -d t/job/tail-* && " + quiet).status == 0; }));
	dir.write("go1", "");
	run.finish();
	EXPECT_EQ(dir.run(quiet).out, "5\n");
	EXPECT_LT(bytes_in(dir, "t"), 2 << 20);
}

static vs::Json churn(const vs::Scratch &dir, const std::string &trace,
		      const std::string &arguments)
{
	dir.run("CASE_ADDR=127.0.0.1 verbscope record --soft --ring 256K -o " + trace + " " +
			vs::source("tests/cases/launch") + " 2 counted-job " + arguments,
		600);
	return dir.diagnose(trace);
}

TEST(Bound, ChurnOfConnectionsDoesNotGrowTheTraceOrCostTheVerdict)
{
	vs::Scratch dir;

	EXPECT_EQ(vs::gist(churn(dir, "few", "400 2")), "healthy");
	EXPECT_EQ(vs::gist(churn(dir, "many", "4000 2")), "healthy");
	EXPECT_LT(bytes_in(dir, "many"), bytes_in(dir, "few") * 3 / 2);
}

// The last connection is made when set-up has long had its share, and its traffic outruns the ring.
TEST(Bound, ALiveConnectionsSetUpOutlastsItsTraffic)
{
	vs::Scratch dir;
	vs::Json verdict = churn(dir, "t", "300 2 20000");

	EXPECT_EQ(vs::gist(verdict), "failed remote-access/unknown-key 0") << verdict;
	EXPECT_GT(verdict["coverage"]["events_before_ring"].num(), 0);
	// Of the QPs that the tail shows connected, these are the two that it never shows
	// destroyed.
	EXPECT_EQ(dir.run("babeltrace2 t/job/tail-* | sed -nE "
			  "'s/.*qp_modify.* process = ([0-9]+).* qp = ([0-9]+).* state = "
			  "..\"IBV_QPS_RTS.*/+ \\1.\\2/p; "
			  "s/.*:destroy.* process = ([0-9]+).* object = ([0-9]+).*/- \\1.\\2/p' | "
			  "awk '{ live[$2] = $1 == \"+\" } END { for (q in live) n += live[q]; "
			  "print n }'")
			  .out,
		  "2\n");
}
