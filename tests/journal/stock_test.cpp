// Stock babeltrace2 prints exactly what a healthy job did, however it was recorded.
#include "tests/cluster/expect.hpp"
#include "tests/record/babeltrace.hpp"

#include <sstream>

static const std::string JOB = vs::source("tests/cases/launch") + " 2 counted-job 3 500";
static const std::string ON_DEVICE = "CASE_ADDR=127.0.0.1 verbscope soft ";
// Of the counter's calibration.
static const long long TOLERANCE_NS = 100000;

static void expect_printed(const vs::Scratch &dir, const vs::Result &job)
{
	std::istringstream ranks(job.out);
	int seen = 0;

	dir.must("babeltrace2 --clock-cycles t >printed");
	for (std::string pid, sends, receives, completions, connects, async;
	     ranks >> pid >> sends >> receives >> completions >> connects >> async; seen++) {
		const std::string own = "grep ' process = " + pid + ",' printed | ";
		auto count = [&](const std::string &pattern) {
			return dir.run(own + "grep -cE " + vs::quote(pattern) + " | tr -d '\\n'")
				.out;
		};
		long long before = 0, after = 0;
		long long last =
			std::stoll(dir.must(own + "grep post_send | tail -n 1 | cut -c 2-21").out);

		ranks >> before >> after;
		EXPECT_EQ(count("verbscope:post_send"), sends);
		EXPECT_EQ(count("verbscope:post_recv"), receives);
		EXPECT_EQ(count("verbscope:completion"), completions);
		EXPECT_EQ(count("\"rdma_(connect|accept)\".* returned = 1"), connects);
		EXPECT_EQ(count("verbscope:async_event"), async);
		EXPECT_GT(last, before - TOLERANCE_NS);
		EXPECT_LT(last, after + TOLERANCE_NS);
	}
	EXPECT_EQ(seen, 2) << job;
}

TEST(Stock, UnderRecord)
{
	vs::Scratch dir;
	vs::Result job = dir.must(ON_DEVICE + "verbscope record -o t " + JOB);

	EXPECT_EQ(job.err, "");
	expect_printed(dir, job);
	vs::expect_healthy(dir, "t", 2);
}

// The commands of docs/preload.md. Root's daemon would be the whole machine's.
TEST(Stock, UnderThePreloadAloneInTheUsersOwnSession)
{
	vs::Scratch dir;

	dir.must("cp " + vs::source("tests/cases/launch") + " .");
	dir.write("session", R"sh(
		export LTTNG_HOME=$PWD
		lttng-sessiond --no-kernel >/dev/null 2>&1 &
		trap 'kill $!; wait' EXIT
		lttng() { command lttng --no-sessiond --group none "$@" >/dev/null; }
		until lttng create mine --output "$PWD/t" 2>/dev/null; do sleep 0.1; done
		lttng enable-channel --userspace --subbuf-size 1M --num-subbuf 8 big
		lttng enable-event --userspace --channel big 'verbscope:*'
		lttng start
		preload=$(dirname "$(command -v verbscope)")/../lib/verbscope/libverbscope-preload.so
		LD_PRELOAD=$preload ./launch 2 counted-job 3 500
		lttng destroy
	)sh");
	vs::Result job = dir.run_as_user(ON_DEVICE + "bash -e session");

	ASSERT_EQ(job.status, 0) << job;
	expect_printed(dir, job);
}

// Each lap is one eager message each way, and so is each reduction and the last barrier.
TEST(Stock, UnderTheBundledMpiWithItsProtocol)
{
	vs::Scratch dir;
	const long long laps = 800, messages = 2 * (laps + laps / 16 + 1);
	auto count = [&](const std::string &pattern) {
		return std::stoll(dir.run("grep -cE " + vs::quote(pattern) + " printed").out);
	};
	// A queue numbers its entries, so its last says how many it had.
	auto numbered = [&](const std::string &event, const std::string &queue,
			    const std::string &number) {
		return std::stoll(dir.must("sed -nE 's/.*verbscope:" + event +
					   ".* process = ([0-9]+).* " + queue + " = ([0-9]+), " +
					   number +
					   " = ([0-9]+).*/\\1.\\2 \\3/p' printed | "
					   "awk '{ last[$1] = $2 } END { for (q in last) n += "
					   "last[q]; print n }'")
					  .out);
	};

	dir.must(vs::marathon(2, "", "exchange " + std::to_string(laps) + " well") +
		 " && babeltrace2 t >printed");
	// The event after a `restated` repeats one that is still open.
	EXPECT_EQ(dir.must("awk 'match($0, /process = [0-9]+/) { p = substr($0, RSTART, RLENGTH); "
			   "n += /verbscope:mpi_send/ && !again[p]; again[p] = "
			   "/verbscope:restated/ } "
			   "END { print n }' printed")
			  .out,
		  std::to_string(2 * laps) + "\n");
	EXPECT_GE(count("\"eager\".* incoming = 0"), messages);
	EXPECT_EQ(count("\"eager\".* incoming = 1"), count("\"eager\".* incoming = 0"));
	// Connections are made by datagrams, which have no short form.
	EXPECT_EQ(count("verbscope:post_send_1"), count("\"(eager|credits)\".* incoming = 0"));
	EXPECT_EQ(count("verbscope:completion_1.*IBV_WC_RECV"),
		  count("\"(eager|credits)\".* incoming = 1"));
	EXPECT_EQ(count("verbscope:post_send"), numbered("post_send", "qp", "wqe"));
	EXPECT_EQ(count("verbscope:post_recv"), numbered("post_recv", "queue", "wqe"));
	EXPECT_EQ(count("verbscope:completion"), numbered("completion", "cq", "cqe"));
	EXPECT_EQ(count("verbscope:qp_modify.* state = \\( \"IBV_QPS_RTS"),
		  count("verbscope:qp_create"));
	vs::expect_healthy(dir, "t", 2);
}
