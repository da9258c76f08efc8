// Debian's MPI libraries over Soft-RoCE: healthy, misconnected, deaf, and out of memory.
#include "tests/e2e/batch.hpp"
#include "tests/e2e/expect.hpp"

#include <sstream>

static const char *const STACKS[] = { "mpich", "openmpi" };

static void add_repointed(vs::Batch &batch, const std::string &stack)
{
	vs::Mpi mpi(stack);

	batch.dir.must(mpi.cc + " -g -D_GNU_SOURCE " + vs::source("tests/e2e/jobs/") +
		       "{pi,repoint}.c -rdynamic -Wl,--no-as-needed -libverbs -o repoint-" + stack);
	batch.add_recorded(stack + ".repointed",
			   mpi.soft_roce + " " + mpi.run(2, "./repoint-" + stack),
			   "--hang-timeout 12 --timeout 90");
}

// Without its workaround this UCX misreads each datagram's address header, and drops it.
static void add_deaf(vs::Batch &batch)
{
	vs::Mpi mpi("mpich");

	batch.add_recorded("deaf", mpi.soft_roce +
					   " UCX_UD_VERBS_ETH_DGID_CHECK=y UCX_UD_TIMEOUT=4s " +
					   mpi.run(2, "./pi-mpich"));
}

// As under a scheduler, the recorder shares the job's memory limit.
static void add_glutton(vs::Batch &batch)
{
	vs::Mpi mpi("mpich");

	batch.dir.must(mpi.cc + " -g " + vs::source("tests/e2e/jobs/glutton.c") + " -o glutton");
	batch.add("oom", "set -e; (cd /sys/fs; mount -t cgroup2 none cgroup; cd cgroup; "
			 "echo +memory >cgroup.subtree_control; mkdir job; "
			 "echo 600M >job/memory.max; echo $$ >job/cgroup.procs); "
			 "verbscope record -o oom --timeout 120 -- " +
				 mpi.run(2, "./glutton"));
}

static vs::Batch &jobs()
{
	static vs::Batch batch;

	if (batch.empty()) {
		for (const char *stack : STACKS) {
			batch.add_pi(stack);
			add_repointed(batch, stack);
		}
		add_deaf(batch);
		add_glutton(batch);
	}
	return batch;
}

class OnSoftRoce : public testing::TestWithParam<const char *>
{
	void SetUp() override
	{
		for (const char *stack : STACKS)
			VS_SKIP_IF(vs::Mpi(stack).missing);
		VS_SKIP_IF(vs::missing_guest());
	}
};

TEST_P(OnSoftRoce, RunsTraced)
{
	vs::expect_pi_traced(jobs(), GetParam());
}

// Whether an item of rank 0 says all of `parts`, in its event's name or its text.
static bool has_evidence(const vs::Json &finding, const std::vector<std::string> &parts)
{
	for (const vs::Json &item : finding["evidence"].items()) {
		std::string said = item["event"].str() + " " + item["text"].str();
		size_t found = 0;

		for (const std::string &part : parts)
			found += vs::contains(said, part);
		if (found == parts.size() && item["rank"].num() == 0)
			return true;
	}
	return false;
}

static std::string word_after(const std::string &text, const std::string &before)
{
	std::string word;

	std::istringstream(text.substr(text.find(before) + before.size())) >> word;
	return word;
}

TEST_P(OnSoftRoce, ExplainsAOneSidedBroadcast)
{
	std::string trace = GetParam() + std::string(".repointed");
	vs::Result job = jobs().result(trace);

	ASSERT_EQ(job.status, vs::ENDED_BY_RECORD) << job;
	ASSERT_TRUE(vs::contains(job.err, "shim: QP")) << job;
	ASSERT_TRUE(vs::contains(job.err, "shim: rank 0 returned")) << job;
	ASSERT_FALSE(vs::contains(job.err, "shim: rank 1 returned")) << job;

	std::string qp = word_after(job.err, "shim: QP"), wrong = word_after(job.err, "pointed at");
	vs::Json finding = vs::expect_cause(jobs().dir, trace, "qp-misconnected/qpn 0");
	vs::Result text = jobs().dir.run("verbscope diagnose " + trace);

	EXPECT_EQ(jobs().dir.diagnose(trace)["outcome"].str(), "hung");
	EXPECT_EQ(finding["confidence"].str(), "proven");
	EXPECT_TRUE(vs::contains(finding["consequences"].dump(), "\"one-sided-collective\""))
		<< finding;
	EXPECT_TRUE(has_evidence(finding, { "ibv_modify_qp", qp, "dest_qp_num " + wrong }))
		<< finding;
	EXPECT_TRUE(has_evidence(finding, { "ibv_post_send", qp, "MPI_Bcast" })) << finding;

	EXPECT_EQ(text.status, 1);
	for (const std::string &part :
	     { std::string("rank 0 returned from MPI_Bcast"), std::string("rank 1 never did"),
	       std::string("ibv_post_send"), "dest_qp_num " + wrong,
	       word_after(job.err, "instead of") })
		EXPECT_TRUE(vs::contains(text.out, part)) << "no \"" << part << "\" in\n"
							  << text.out;
}

INSTANTIATE_TEST_SUITE_P(Debian, OnSoftRoce, testing::ValuesIn(STACKS), vs::stack_name);

class InTheGuest : public OnSoftRoce
{
};

TEST_F(InTheGuest, NamesTheRankThatRanOutOfMemory)
{
	vs::Result job = jobs().result("oom");

	SCOPED_TRACE(job);
	vs::expect_cause(jobs().dir, "oom", "rank-died/oom 1");
}

TEST_F(InTheGuest, SeesThatDatagramsArriveAndAreIgnored)
{
	vs::Result job = jobs().result("deaf");

	SCOPED_TRACE(job);
	vs::expect_cause(jobs().dir, "deaf", "delivered-but-ignored 0,1");
}
