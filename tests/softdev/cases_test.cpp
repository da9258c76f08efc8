// The verbs cases: each fails on the software device as it would on InfiniBand.
#include "tests/softdev/expect.hpp"

#include <map>
#include <memory>

enum Ending { PASSES, FAILS, HANGS };

static const struct Case {
	std::string name;
	Ending ending;
	std::string symptom; // a case that hangs without one prints nothing
} CASES[] = {
	{ "buffer-from-other-pd", FAILS, "rank 0: completion with status 4 " },
	// The device cannot pin pages, so the new contents arrive.
	{ "buffer-remapped-under-mr", PASSES, "" },
	{ "completion-lands-before-arm", HANGS, "" },
	{ "cq-destroyed-before-qp", FAILS, "rank 1: ibv_dealloc_pd: Device or resource busy" },
	{ "cq-event-never-acked", HANGS, "" },
	{ "cq-smaller-than-burst", HANGS, "" },
	{ "crossover-both-reject", HANGS, "rank 1: RDMA_CM_EVENT_REJECTED, status 28" },
	{ "failed-dials-leak-queues", FAILS, "rank 1: ibv_create_cq: Cannot allocate memory" },
	{ "full-queue-polls-receive-cq", HANGS, "" },
	{ "inline-above-cap", FAILS, "rank 0: post: Invalid argument" },
	{ "memlock-too-low", FAILS, "rank 0: ibv_reg_mr: Cannot allocate memory" },
	{ "ok-crossover-one-reject", PASSES, "own request rejected, status 28" },
	{ "ok-enomem-poll-and-retry", PASSES, "send queue was full" },
	{ "ok-flush-at-disconnect", PASSES, "rank 1: 7 receives flushed" },
	{ "ok-fork-exec-with-live-mr", PASSES, "" },
	{ "ok-periodic-signaling", PASSES, "" },
	{ "ok-receive-slightly-late", PASSES, "" },
	{ "own-qp-not-flushed", HANGS, "" },
	{ "peer-aborts-midway", FAILS, "rank 0: completion with status 12 " },
	{ "port-announced-before-listen", HANGS, "rank 1: got RDMA_CM_EVENT_REJECTED, status 8" },
	{ "psn-cut-to-16-bits", HANGS, "rank 0: completion with status 12 " },
	{ "qp-destroyed-early", FAILS, "rank 0: completion with status 12 " },
	{ "qpn-table-swapped", HANGS, "rank 0: completion with status 12 " },
	{ "receive-omits-header", FAILS, "rank 1: completion with status 1 " },
	{ "receives-never-reposted", HANGS, "rank 0: completion with status 13 " },
	{ "region-not-writable", FAILS, "rank 1: completion with status 10 " },
	{ "reset-discards-transfers", HANGS, "" },
	{ "retry-without-polling", FAILS, "rank 2: ibv_post_send: Cannot allocate memory" },
	{ "ring-bootstrap-overfills-rq", FAILS, "post_recv: Cannot allocate memory" },
	{ "rkey-in-network-order", FAILS, "rank 0: completion with status 10 " },
	{ "second-half-evicts-first", FAILS, "rank 1: completion with status 10 " },
	{ "send-before-peer-rtr", FAILS, "rank 0: completion with status 12 " },
	{ "send-posted-in-init", FAILS, "rank 1: post_send: Invalid argument" },
	{ "signal-period-above-depth", FAILS, "Cannot allocate memory, and nothing completes" },
	{ "srq-abort-without-polling", FAILS, "rank 0: fatal event 16 " },
	{ "verbs-found-by-dlopen", FAILS, "rank 0: post_recv: Cannot allocate memory" },
	{ "waits-for-unsignaled-write", HANGS, "" },
	{ "waits-on-wrong-cq", HANGS, "" },
	{ "write-past-last-slot", FAILS, "rank 1: completion with status 10 " },
};

static std::string line_for(const Case &each)
{
	return "TMPDIR=$PWD verbscope soft " + vs::source("tests/cases/launch") +
	       " $(sed -n 's,^// ranks:,,p' " +
	       vs::source("tests/cases/verbs/" + each.name + ".c") + ") ./" + each.name +
	       " 2>&1; printf '\\nexit %d' $?";
}

// Those that hang are started first, and so have seconds in which to prove otherwise. Their
// `timeout` passes the harness's signal on to all ranks.
TEST(VerbsCases, EndAsTheirHeadersSay)
{
	vs::Scratch dir;
	std::map<const Case *, std::unique_ptr<vs::Child>> hanging;
	std::string names;

	for (const Case &each : CASES)
		names += each.name + "\n";
	dir.write("names", names);
	dir.must("xargs -a names -P 2 -I @ cc -w " + vs::source("tests/cases/verbs/@.c") +
			 " -o @ -libverbs -lrdmacm -lpthread -ldl",
		 600);
	for (const Case &each : CASES)
		if (each.ending == HANGS)
			hanging[&each].reset(new vs::Child(dir.start(
				"exec timeout 600 bash -c " + vs::quote(line_for(each)), 600)));
	for (const Case &each : CASES) {
		if (each.ending == HANGS)
			continue;

		vs::Result result = dir.run(line_for(each));

		EXPECT_TRUE(vs::printed(result, each.symptom)) << each.name;
		EXPECT_TRUE(vs::printed(result, "\nexit ")) << each.name;
		EXPECT_EQ(vs::contains(result.out, "\nexit 0"), each.ending == PASSES) << each.name;
	}
	for (const auto &entry : hanging) {
		const Case &each = *entry.first;
		const vs::Child &child = *entry.second;

		vs::eventually([&] { return vs::contains(child.out_so_far(), each.symptom); });

		std::string out = child.out_so_far();

		EXPECT_TRUE(each.symptom.empty() ? out.empty() : vs::contains(out, each.symptom))
			<< each.name << ": " << out;
		EXPECT_FALSE(vs::contains(out, "\nexit ")) << each.name << ": " << out;
	}
}

TEST(VerbsCases, GetTheirVerdicts)
{
	vs::expect_cases_pass("soft", "verbs/*.c");
}
