// The page, in a browser.
#include "tests/bench/forged.hpp"
#include "tests/report/page.hpp"
#include "tests/stats/layer_jobs.hpp"
#include "tests/stats/odd_names.hpp"
#include "tests/stats/window_job.hpp"

#include <unistd.h>

TEST_F(Page, ShowsNamesAsText)
{
	vs::record_odd_names(dir);

	auto answers = browse(
		{ "click .evidence button",
		  "ask document.querySelectorAll('details').forEach(d => d.open = true)",
		  text_of("#job"), text_of("#stuck"), text_of(".evidence"), text_of("#events"),
		  text_of("#figures"), count_of("img, b, #hit"), count_of("script") });

	EXPECT_TRUE(says(answers[1], "<i id=hit> · 1 rank on " + vs::ODD_HOST));
	EXPECT_TRUE(says(answers[2], vs::ODD_FILE));
	for (int i : { 3, 4, 5 }) {
		EXPECT_TRUE(says(answers[i], vs::ODD_COMM));
		EXPECT_TRUE(says(answers[i], " at " + vs::ODD_FILE));
	}
	EXPECT_TRUE(says(answers[5], vs::ODD_HOST));
	EXPECT_EQ(answers[6].num(), 0);
	EXPECT_EQ(answers[7].num(), 2);
	EXPECT_EQ(dir.read("page.html").find_first_of("\033\007\377"), std::string::npos);
}

TEST_F(Page, WorksByKeyboardAlone)
{
	const std::string place = "ask [view.lane.rank, view.index, view.from, view.span]"
				  ".map(Math.round)";

	vs::forge(dir, "4 1 2000 deadlock");

	// Seven sections, the theme, and three groups of ranks come before the evidence.
	auto answers = browse({ "keys TAB TAB TAB TAB TAB TAB TAB TAB TAB TAB TAB TAB ENTER", place,
				visible("#selection"), "keys LEFT LEFT", place, "keys 0 + +", place,
				"keys SHIFT-LEFT", place, "keys DOWN HOME", place, "keys 0", place,
				"keys SHIFT-TAB SHIFT-TAB SHIFT-TAB 3 ENTER", place, "keys 9 ENTER",
				text_of("#selection") });
	auto evidence = answers[0].nums(), zoomed = answers[3].nums(), whole = answers[6].nums();

	EXPECT_TRUE(says(answers[1], "MPI_Recv"));
	EXPECT_EQ(answers[2].nums()[1], evidence[1] - 2);
	EXPECT_NEAR(zoomed[3], whole[3] / 4.0, 1);
	EXPECT_NEAR(answers[4].nums()[2], std::max(zoomed[2] - zoomed[3] / 5.0, 0.0), 1);
	EXPECT_EQ(answers[5].nums()[0], evidence[0] + 1);
	EXPECT_EQ(answers[5].nums()[1], 0);
	EXPECT_EQ(whole[2], 0);
	EXPECT_EQ(answers[7].nums()[0], 3);
	EXPECT_TRUE(says(answers[8], "no rank 39"));
}

TEST_F(Page, ShowsASoundJobWholeInLightAndDark)
{
	const std::string shades =
		"ask [Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)), "
		"sheet.getContext('2d').getImageData(1, 1, 1, 1).data[0]]";

	vs::forge(dir, "3 1 600 well");

	auto answers =
		browse({ visible("h1"), shades, "scheme dark", shades, "click #theme", shades,
			 "ask $('#summarised').hidden", "ask Number(frame.dataset.arrows)",
			 text_of("#matrix td"), count_of("#queues figure"), "click #zoom-in",
			 "ask Math.round(view.from)", "drag -100", "ask Math.round(view.from)",
			 "click #lanes canvas", text_of("#selection"), "size 420 720",
			 "ask document.documentElement.scrollWidth" });

	EXPECT_TRUE(says(answers[0], "Healthy"));
	for (int i : { 0, 1 }) {
		EXPECT_GT(answers[1].nums()[i], 200);
		EXPECT_LT(answers[2].nums()[i], 60);
		EXPECT_GT(answers[3].nums()[i], 200);
	}
	EXPECT_TRUE(answers[4].num());
	EXPECT_GT(answers[5].num(), 50);
	EXPECT_TRUE(says(answers[6], " messages"));
	EXPECT_GT(answers[7].num(), 0);
	EXPECT_GT(answers[9].num(), answers[8].num());
	EXPECT_TRUE(says(answers[10], "rank 1 on "));
	EXPECT_LE(answers[11].num(), 420);
}

TEST_F(Page, OpensForATraceWithNoRank)
{
	dir.run("verbscope record -o t -- true");

	auto answers =
		browse({ visible("#outcome"), text_of("#matrix"), "click #lanes", "keys DOWN" });

	EXPECT_TRUE(says(answers[0], "Unknown"));
	EXPECT_TRUE(says(answers[1], "No message"));
}

TEST_F(Page, SummarisesALargeJobButForItsFailureAndSaysSo)
{
	vs::forge(dir, "200 2 300000 deadlock");

	auto answers =
		browse({ visible("#stuck"), text_of("#summarised"), text_of(".node"),
			 count_of("path.edge[marker-start]"),
			 "ask lanes.reduce((sum, lane) => sum + lane.kept, 0)",
			 ("ask evidence.every(piece => eventsOf(lanes[piece.lane])"
			  ".some(event => event.time === piece.time_ns))"),
			 "ask lanes.every(lane => lane.exact.at(-1)[1] === data.end)",
			 "ask lanes[100].slices.filter((value, i) => i % 3 === 2).some(Boolean)",
			 "click #compact", "click #lanes canvas", "keys PAGE_DOWN PAGE_DOWN",
			 "ask frame.scrollTop", text_of("#matrix") });

	EXPECT_TRUE(says(answers[0], "ranks 2-199"));
	EXPECT_TRUE(says(answers[1], "Summarised"));
	EXPECT_TRUE(says(answers[2], "waiting for rank 0"));
	EXPECT_TRUE(says(answers[2], "waiting for rank 1"));
	EXPECT_TRUE(says(answers[2], "waiting for rank 0; for rank 1"));
	EXPECT_EQ(answers[3].num(), 1); // the cycle of two
	EXPECT_LE(answers[4].num(), 80000);
	EXPECT_TRUE(answers[5].num());
	EXPECT_TRUE(answers[6].num());
	EXPECT_TRUE(answers[7].num());
	EXPECT_GT(answers[8].num(), 0);
	EXPECT_TRUE(says(answers[9], "adds up 2 by 2 ranks"));
}

TEST_F(Page, HasRowsForAFewOfThousandsOfRanks)
{
	vs::forge(dir, "2000 1 100000 deadlock");

	Visit visit;

	visit.expect_text(visible("#stuck"), "ranks 2-1999 (1,998)");
	visit.expect_text(text_of("#summarised"), "Of 2,000 ranks, 7 have a row");
	visit.expect_text(text_of("#figures details[open]"), "0-1");
	visit.act({ "click #find", "keys 7 7 7 ENTER" });
	visit.expect_text(text_of("#selection"),
			  "It is one of ranks 2-1999: stuck, in MPI_Allreduce");
	visit.expect_json("evidence of a stretch that is summarised is an event",
			  "ask summedEvidence({ flags: [{ time_ns: 5, event: 'a' }, { time_ns: 15, "
			  "event: 'b' }], exact: [[10, 20]] }, []).map(event => event.name).join()",
			  "\"a\"");
	visit.act({ "size 420 720" });
	expect_all_within_the_width(visit);
	browse({}, visit);
}

static const std::string ALL_EVENTS = "ask lanes.flatMap(eventsOf)";

TEST_F(Page, DrawsEachMessageOfMpiOverUcxOnce)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::record_mpi_over_ucx(dir);

	Visit visit;

	expect_no_raw_fields(visit);
	visit.expect_text("ask timeline.texts.join('|')", "MPI_COMM_WORLD, of ranks 0, 1;");
	// The calls that an arrow below MPI may start in.
	auto answers = browse(
		{ ALL_EVENTS + ".filter(event => event.arrow?.isMpi).length",
		  ALL_EVENTS + ".filter(event => event.arrow && event.name === 'arrival').map(({ "
			       "arrow }) => "
			       "eventsOf(lanes[arrow.from]).findLast(call => call.kind === CALL && "
			       "call.time <= arrow.time).name).join()",
		  ALL_EVENTS + ".filter(event => event.kind === COMPLETION && event.arrow).length",
		  text_of("#matrix h3"), text_of("#figures summary") },
		visit);

	EXPECT_EQ(answers[0].num(), 50 + 4); // messages, and each rank's put and get
	EXPECT_TRUE(says(answers[1], "MPI_Allreduce"));
	EXPECT_FALSE(says(answers[1], "send"));
	EXPECT_EQ(answers[2].num(), 4); // each rank's put and get
	EXPECT_TRUE(says(answers[3],
			 "MPI messages|Puts, gets and atomics on windows|UCX and libfabric"));
	EXPECT_TRUE(says(answers[4], "Transports, by peer"));
}

// On a host with no adapter, the library's search for one fails in MPI_Init.
TEST_F(Page, DoesNotCrossOutAProbeForADevice)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::Mpi mpi("mpich");
	Visit visit;

	dir.must(mpi.cc + " -g " + vs::source("tests/ucx/jobs/mixture.c") + " -o mixture");
	dir.must("verbscope record -o t --lossless -- " + mpi.run(2, "./mixture"));
	visit.expect_none("a sound job has no cross",
			  "lanes.flatMap(eventsOf).filter(event => event.kind === FAILURE)");
	if (access("/dev/infiniband/rdma_cm", F_OK))
		visit.expect_text(ALL_EVENTS + ".map(eventText).join('|')",
				  "failed with ENODEV; harmless");
	browse({}, visit);
}

TEST_F(Page, ShowsWhomARankWaitsForInUcp)
{
	ASSERT_FALSE(dir.run(vs::UCX_ON_TCP + "verbscope record -o t --hang-timeout 2 -- " +
			     vs::source("tests/cases/launch") + " 2 ucp-faulty both-send")
			     .timed_out);

	auto answers = browse({ text_of(".node"), count_of("path.edge[marker-start]"),
				"ask Number(frame.dataset.arrows)", "click .evidence button",
				text_of("#selection") });

	EXPECT_TRUE(says(answers[0], "waiting for rank 0"));
	EXPECT_TRUE(says(answers[0], "waiting for rank 1"));
	EXPECT_EQ(answers[1].num(), 1);
	EXPECT_EQ(answers[2].num(), 6); // two exchanges, and the two requests to send
	EXPECT_TRUE(says(answers[3], "ucp_tag_send_nbx · 4194304 bytes to rank "));
}

TEST_F(Page, ShowsNcclsCallsAndTheRankThatIsLate)
{
	ASSERT_FALSE(dir.run("MOCK_NCCL_NET=steps verbscope record -o t --stall-timeout 3 -- " +
			     vs::source("tests/cases/launch") + " 3 nccl-training late 2")
			     .timed_out);

	auto answers = browse({ text_of(".node"),
				"ask eventsOf(lanes[1]).filter(event => event.kind === CALL && "
				"event.until > event.time).map(event => event.name).join()" });

	EXPECT_TRUE(says(answers[0], "waiting for rank 1"));
	EXPECT_EQ(answers[1].str(), "ncclCommInitRank,ncclAllReduce");
}

TEST_F(Page, DoesNotShowQpsWithUnseenPostsAsIdle)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	dir.must("verbscope demo -o t mlx5-retry-exceeded", LIMIT_S);

	auto answers = browse({ text_of(".ends"), text_of("#figures"),
				ALL_EVENTS + ".filter(event => event.kind === FAILURE).map(event "
					     "=> event.name).join()" });

	EXPECT_TRUE(says(answers[0], "unseen: they go straight to its rings"));
	EXPECT_FALSE(says(answers[0], "posted in all"));
	EXPECT_TRUE(says(answers[1], "with unseen posts"));
	EXPECT_TRUE(says(answers[2], "error CQE"));
}

TEST_F(Page, ShowsAccessesAndLocks)
{
	VS_SKIP_IF(vs::Mpi("mpich").missing);
	vs::record_windows(dir, true);

	auto answers = browse(
		{ ALL_EVENTS +
			  ".filter(event => event.kind === CALL && event.arrow)"
			  ".map(({ name, arrow }) => `${name} ${arrow.from}>${arrow.to}`).join()",
		  ALL_EVENTS +
			  ".filter(event => event.kind === LOCK).map(event => event.name).join()",
		  "ask view.choose(lanes[1], eventsOf(lanes[1]).findLastIndex(e=>e.kind===LOCK))",
		  "size 1280 720", text_of("#selection"), text_of("#matrix"),
		  text_of("#figures summary") });

	EXPECT_EQ(answers[0].str(),
		  "MPI_Put 0>1,MPI_Get 2>1,MPI_Accumulate 1>0,MPI_Rput 1>2,"
		  "MPI_Put 1>2,MPI_Get 2>1,MPI_Accumulate 2>0,MPI_Fetch_and_op 2>0");
	EXPECT_EQ(answers[1].str(),
		  "shared lock on all ranks,exclusive lock on rank 2,exclusive lock on rank 0");
	EXPECT_TRUE(says(answers[3], "not seen to be released; held for "));
	EXPECT_TRUE(says(answers[4], "Puts, gets and atomics on windows"));
	EXPECT_TRUE(says(answers[5], "Windows|Epochs"));
}
