// How the preload sits in a process: what it links and exports, and how it finds the real library.
#include "tests/interpose/recorded.hpp"

#include <iterator>
#include <regex>
#include <sstream>

using vs::Recorded;
using vs::Strings;

static const std::string PRELOAD = vs::built(VS_PRIVATE_DIR "/libverbscope-preload.so");

static Strings words(const std::string &line)
{
	std::istringstream out(vs::Scratch().must("set -o pipefail; " + line).out);

	return { std::istream_iterator<std::string>(out), {} };
}

static std::string exports_of(const std::string &library)
{
	return "nm -D --defined-only " + library +
	       " | awk '$2 != \"A\" {print $3}' | LC_ALL=C sort";
}

TEST(Library, NeedsOnlyTheCLibrary)
{
	Strings needed = words("objdump -p " + PRELOAD + " | awk '$1 == \"NEEDED\" {print $2}'");

	ASSERT_FALSE(needed.empty());
	for (const std::string &name : needed)
		EXPECT_TRUE(std::regex_match(name, std::regex("(libc|ld-linux.*)\\.so\\.\\d")))
			<< name;
}

// Above all no munmap or free, which UCX and libfabric would take for the C library's.
TEST(Library, ExportsOnlyItsHooks)
{
	EXPECT_EQ(words(exports_of(PRELOAD) +
			" | grep -Ev '^((P?MPIX?|ibv|rdma|uc[pt]|fi|mlx5dv)_|nccl[A-Z])'"),
		  (Strings{ "MPIR_Err_return_comm",
			    "MPIR_Err_return_session",
			    "MPIR_Err_return_win",
			    "PMIx_Abort",
			    "_Exit",
			    "_ITM_deregisterTMCloneTable@VERBSCOPE_HIDDEN",
			    "__assert_fail",
			    "__gmon_start__@VERBSCOPE_HIDDEN",
			    "_exit",
			    "abort",
			    "dlopen@VERBSCOPE_HIDDEN",
			    "dlsym@VERBSCOPE_HIDDEN",
			    "dlvsym",
			    "exit",
			    "kill",
			    "killpg",
			    "ompi_errhandler_invoke",
			    "ompi_mpi_errors_are_fatal_comm_handler",
			    "pthread_create",
			    "raise",
			    "sigaction",
			    "signal",
			    "vs_trace_protocol",
			    "wait",
			    "wait3",
			    "wait4",
			    "waitid",
			    "waitpid",
			    "write" }));
}

TEST(Library, HasTheSymbolVersionsOfRdmaCore)
{
	std::string real = "$(pkg-config --variable=libdir libibverbs)/lib{ibverbs,rdmacm}.so.1";
	std::string ours = exports_of(PRELOAD) + " | grep -E '^(ibv|rdma)_'";
	// As rdma-core 65 has them. The installed one may be older.
	std::string newer = " -e ibv_reg_mr_ex@@IBVERBS_1.15 -e ibv_reg_buf_mr@@IBVERBS_1.17";

	EXPECT_GT(words(ours).size(), 70);
	EXPECT_EQ(words(ours + " | grep -Fx" + newer).size(), 2);
	EXPECT_EQ(words("LC_ALL=C comm -23 <(" + ours + " | grep -Fxv" + newer + ") <(" +
			exports_of(real) + ")"),
		  Strings{});
}

TEST(Shells, AreLeftAlone)
{
	Recorded job("bash -c " + vs::quote("grep -c preload.so /proc/$$/maps >/dev/null && "
					    "! grep -e lttng -e /pages/ /proc/$$/maps && "
					    "ls /proc/$$/task | wc -l; kill -0 $$; exit 3"),
		     "", 3);

	EXPECT_EQ(job.result.out, "1\n");
	EXPECT_TRUE(job.all("process_start").empty());
	EXPECT_TRUE(job.all("process_seen").empty());
}

TEST(WithoutARecorder, TheHooksOnlyPassOn)
{
	vs::Scratch dir;

	dir.must("ln -s " + PRELOAD + " preload.so");

	vs::Result result = dir.must("export LD_PRELOAD=./preload.so; set -e\n"
				     "for scene in keeps_errno failures builders events; do\n"
				     "  LD_DEBUG=files LD_DEBUG_OUTPUT=loads verbs-job $scene\n"
				     "done");

	EXPECT_EQ(result.out + result.err, "");
	EXPECT_EQ(dir.run("grep -q preload.so loads.*").status, 0);
	EXPECT_EQ(dir.run("grep lttng loads.*").status, 1);
}

// In all these tests the mock is the job's private libibverbs, and the system has another.
static void expect_round_trip(const Recorded &job)
{
	EXPECT_EQ(job.table("device_open", "device"), Strings{ "mock0" });
	EXPECT_EQ(job.table("qp_create", "adopted"), Strings{ "0" });
	EXPECT_EQ(job.table("post_send", "wr_id"), Strings{ "1" });
	EXPECT_EQ(job.table("completion", "wr_id"), Strings{ "1" });
}

TEST(Finding, VerbsBehindALocalPlugIn)
{
	expect_round_trip(Recorded("loader plug_in " + vs::library("process-plug-in") + " once"));
}

TEST(Finding, APlugInBetweenTheSegmentsOfAnotherLibrary)
{
	Recorded job("loader in_a_gap " + vs::library("process-plug-in") + " once " +
		     vs::library("gapped"));
	std::string modules;

	for (const std::string &path : job.table("module", "path"))
		modules += path + "\n";
	EXPECT_TRUE(vs::contains(modules, "process-plug-in")) << modules;
	EXPECT_FALSE(vs::contains(modules, "gapped")) << modules;
}

TEST(Finding, VerbsThatAreLookedUpByVersion)
{
	expect_round_trip(
		Recorded("loader by_version " + vs::built("programs/mock/libibverbs.so.1")));
}

TEST(Finding, WorksForAnOrdinaryUser)
{
	Recorded job;

	job.result = job.dir.run_as_user("verbscope record -o t -- process-job once");
	ASSERT_EQ(job.result.status, 0) << job.result;
	job.events = job.dir.replay("t");
	expect_round_trip(job);
}

TEST(AnotherPreload, WorksBeforeOursAndAfterIt)
{
	Recorded job;

	job.dir.must("ln -s " + vs::library("verbs-tool") + " tool.so");
	for (std::string order : { "./tool.so:$LD_PRELOAD", "$LD_PRELOAD:./tool.so" }) {
		SCOPED_TRACE(order);
		job.record("sh -c " + vs::quote("LD_PRELOAD=" + order + " process-job once"));
		EXPECT_EQ(job.result.out, "tool: open_device\ntool: post_send\n");
		expect_round_trip(job);
	}
}
