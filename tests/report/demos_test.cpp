// The pages of the demos. Each is recorded and opened once, for all its checks.
#include "tests/report/page.hpp"

#include <algorithm>

// How many ranks collide is a matter of timing; `check_overflow` has more evidence for certain.
static void check_crossover(Visit &visit)
{
	visit.expect_true("some are killed",
			  "lanes.some(lane => /^killed/.test(lane.group.ending))");
	visit.expect_none("a rank ends after its last event",
			  "lanes.filter(lane => eventsOf(lane).at(-1).time > lane.until)"
			  ".map(lane => lane.name)");
	visit.expect_none("each rank to fix has evidence",
			  "lanes.filter(lane => lane.group.blamed && !lane.flags.length)"
			  ".map(lane => lane.name)");
}

static void check_further_evidence(Visit &visit)
{
	visit.act({ "click .more summary" });
	visit.expect_true("all that is promised opens",
			  "$('.more summary').innerText === `And ${number(document"
			  ".querySelectorAll('.more tbody tr').length)} more of the kind`");
	visit.expect_none("each rank to fix has a row",
			  "(who => lanes.filter(lane => lane.group.blamed && !who.has(lane.name)))"
			  "(new Set([...document.querySelectorAll('#verdict td:nth-child(2)')]"
			  ".map(cell => cell.innerText))).map(lane => lane.name)");
	visit.expect_none("each piece has its event",
			  "evidence.filter(piece => !eventsOf(lanes[piece.lane])"
			  ".some(event => event.time === piece.time_ns))");
	visit.act({ "click .more tbody tr:last-child" });
	visit.expect_true("a row leads to its event",
			  "view.event.time === verdict.findings[0].more_evidence.at(-1).time_ns");
	visit.expect_text(text_of("#reason"), "ibv_post_recv");
	visit.act({ "click .more summary" });
}

static void check_overflow(Visit &visit)
{
	visit.act({ "click #timeline .whole" });
	// The share of a plot that is strongly coloured, between two heights above its axis.
	visit.expect_true(
		"ink() is defined",
		"!!(window.ink = (figure, top, bottom) => { const canvas = "
		"figure.querySelector('canvas'), { data } = canvas.getContext('2d')"
		".getImageData(GUTTER, canvas.height - top, canvas.width - GUTTER, top - bottom); "
		"return data.filter((red, i) => i % 4 === 0 && data[i + 3] > 200 && "
		"Math.abs(red - data[i + 2]) > 40).length / (data.length / 4); })");
	for (const char *test : { "refused ? ink(figure, 30, 4) > 0.1 : ink(figure, 30, 4) < 0.01",
				  "refused === ink(figure, 46, 42) > 0" })
		visit.expect_none("only a queue that refused is solid, and has a mark above it",
				  std::string("[...document.querySelectorAll('#queues figure')]"
					      ".filter(figure => { const refused = "
					      "/refused/.test(figure.innerText); return !(") +
					  test + "); }).map(figure => figure.innerText)");
	visit.act({ "click #queues figcaption button" });
	visit.expect_text(visible("#selection"), "1 request refused with ENOMEM");
	check_further_evidence(visit);
}

struct Demo {
	const char *name, *stuck, *section, *shown, *graph;
	void (*check_more)(Visit &visit) = nullptr;
};

class Demos : public Page, public testing::WithParamInterface<Demo>
{
};

TEST_P(Demos, TheFirstScreenShowsWhoIsStuckAndWhy)
{
	dir.must(std::string("verbscope demo -o t ") + GetParam().name, LIMIT_S);

	vs::Json root = dir.diagnose("t")["findings"].at(0), last = root["evidence"].items().back();
	Visit visit;

	expect_no_raw_fields(visit);
	if (GetParam().check_more)
		GetParam().check_more(visit);
	visit.act({ "size 380 700" });
	expect_all_within_the_width(visit);
	expect_it_to_print_whole(visit);

	auto answers = browse({ visible("#cause"), visible("#stuck"), text_of(GetParam().section),
				"click .evidence tbody tr:last-child", visible("#selection"),
				"ask [view.from, view.event.time, view.to].map(Math.round)",
				text_of(".ends thead th:not(:empty)"), text_of("#graph") },
			      visit);
	auto times = answers[4].nums();

	EXPECT_TRUE(says(answers[0], root["summary"].str().substr(1)));
	EXPECT_TRUE(says(answers[0], root["advice"].str().substr(1)));
	EXPECT_TRUE(says(answers[1], GetParam().stuck));
	EXPECT_TRUE(says(answers[1], "fix here"));
	EXPECT_TRUE(says(answers[2], GetParam().shown));
	EXPECT_TRUE(says(answers[3], "rank " + last["rank"].dump() + " on "));
	EXPECT_EQ(times[1], last["time_ns"].num());
	EXPECT_TRUE(times[0] <= times[1] && times[1] <= times[2]);
	EXPECT_TRUE(says(answers[6], GetParam().graph));
	// Of the several pairs that crossed, it must be the one that the cause names.
	if (root["kind"].str() == "connect-crossover") {
		std::string ends = answers[5].str(), cause = root["summary"].str();

		EXPECT_TRUE(vs::contains(cause, ends.substr(0, ends.find('|')) + " ")) << ends;
		EXPECT_TRUE(vs::contains(cause, ends.substr(ends.find('|') + 1) + " ")) << ends;
	}
}

INSTANTIATE_TEST_SUITE_P(
	All, Demos,
	testing::Values(Demo{ "bcast-one-sided", "in MPI_Bcast #1", ".clash", "not the other end",
			      "waiting for data from rank 0" },
			Demo{ "connect-crossover", "in MPI_Alltoall #1", ".ends",
			      "rejected by rank", "waiting for ", check_crossover },
			Demo{ "last-wqe-reached", "in MPI_Comm_split", ".ends", "Port went down",
			      "waiting for " },
			Demo{ "recv-queue-overflow", "died", "figcaption", "refused",
			      "exited with status 1", check_overflow },
			Demo{ "remote-access", "in MPI_Send", ".ends", "IBV_WC_REM_ACCESS_ERR",
			      "waiting for rank 0" }),
	[](const testing::TestParamInfo<Demo> &demo) {
		std::string name = demo.param.name;

		std::replace(name.begin(), name.end(), '-', '_');
		return name;
	});
