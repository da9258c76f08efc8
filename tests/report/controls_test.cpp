// What the mouse, a finger and the browser's own buttons do to the page.
#include "tests/bench/forged.hpp"
#include "tests/report/page.hpp"

// Scrolls to the element, and gives a place on its first line.
static std::string on(const std::string &selector)
{
	return "(node => { node.scrollIntoView({ block: 'center' }); const { left, top } = "
	       "node.getBoundingClientRect(); return [left + 12, top + 11]; })($('" +
	       selector + "'))";
}

// The middle of a square, found from the picture's own pixels.
static std::string square(int from, int to)
{
	return "(canvas => { canvas.scrollIntoView({ block: 'center' }); const { left, top, width, "
	       "height } = canvas.getBoundingClientRect(), size = (canvas.width - MARGIN - 30) / "
	       "data.matrix.side; return [left + (MARGIN + size * " +
	       std::to_string(to) + ".5) * width / canvas.width, top + (AXIS + size * " +
	       std::to_string(from) + ".5) * height / canvas.height]; })($('#matrix canvas'))";
}

static void check_matrix(Visit &visit)
{
	const std::string status = text_of("#matrix .columns > :first-child [role=status]");

	visit.act({ "size 400 700", "point " + square(3, 17) });
	visit.expect_text(status, "From rank 3 to rank 17:");
	visit.act({ "tap " + square(18, 2) });
	visit.expect_text(status, "From rank 18 to rank 2:");
}

static void check_go_to_rank(Visit &visit)
{
	const std::string to_the_bottom = "$('#find').scrollIntoView({ block: 'end' }), true";

	visit.act({ "click #find", "keys 7 ENTER", "click #lanes canvas", "keys HOME DOWN",
		    "click #find" });
	visit.expect_true("another rank is chosen", "view.lane.rank !== 7");
	visit.expect_true("the rows are out of view", to_the_bottom);
	visit.act({ "keys ENTER" });
	visit.expect_text(visible("#selection"), "rank 7 on ");
	visit.expect_true("its row is on the screen",
			  "(top => top > 0 && top + TALL.height < innerHeight)"
			  "(sheet.getBoundingClientRect().top + topOf(view.lane))");
	visit.expect_true("the rows are out of view", to_the_bottom);
	visit.act({ "keys END 7 ENTER" });
	visit.expect_text(visible("#selection"), "no rank 77");
}

static void check_evidence(Visit &visit)
{
	const std::string text = on(".evidence tbody tr:last-child .grows");
	const std::string is_chosen = "(piece => view.lane.index === piece.lane && "
				      "view.event.time === piece.time_ns && view.from <= "
				      "piece.time_ns && piece.time_ns <= view.to)"
				      "(verdict.findings[0].evidence.at(-1))";

	visit.act({ "sweep " + text });
	visit.expect_true("a drag selects text, and goes nowhere",
			  "!view.lane && !getSelection().isCollapsed");
	visit.act({ "double " + text });
	visit.expect_true("a double click on evidence", is_chosen);
	visit.act({ "keys 0",
		    "double (({ left, top }) => [left + view.lane.flags.at(-1).drawnAt, top + "
		    "topOf(view.lane) + TALL.flags])(sheet.getBoundingClientRect())" });
	visit.expect_true("a double click on its flag", is_chosen + " && view.span < WHOLE");
	visit.expect_true(
		"the first row is noted",
		"!!(window.meant = $('#events td').innerText + $('#events .grows').innerText)");
	visit.act({ "double " + on("#events tbody tr") });
	visit.expect_true("a double click in the list of events",
			  "meant === $('[aria-current] td').innerText + "
			  "$('[aria-current] .grows').innerText");
}

static void check_ways_back(Visit &visit)
{
	visit.act({ "back" });
	visit.expect_true("Back leads to the evidence, and to the timeline as it was",
			  "$('.evidence').getBoundingClientRect().top >= 0 && !view.lane && "
			  "view.span === WHOLE");
	visit.act({ "click .evidence button" });
	visit.expect_text(visible("#to-verdict"), "Verdict");
	visit.act({ "click #to-verdict" });
	visit.expect_text(visible("#cause"), "Fix on");
}

static void check_legend_and_bytes(Visit &visit)
{
	visit.expect_none(
		"each colour of a call is in the legend",
		"['MPI_Send', 'MPI_Bcast #1', 'MPI_Wait', 'MPI_Init'].filter(name => "
		"![...document.querySelectorAll('.legend .key')].some(key => { const pen = "
		"sheet.getContext('2d'); pen.fillStyle = getComputedStyle(key)"
		".backgroundColor; return pen.fillStyle === colourOf(name); }))");
	visit.expect_true("the matrix has exact bytes",
			  "$('#matrix').innerText.includes(`${number(Math.max(...data.matrix.cells"
			  ".map(cell => cell[2])))} bytes`)");
	visit.expect_true(
		"the figures have too",
		"(values => values.length > 0 && values.every(value => $('#figures')"
		".textContent.includes(`${number(value)} bytes`)))(data.figures.tables"
		".flatMap(({ rows, columns }) => rows.flatMap(row => row.filter((value, i) "
		"=> columns[i].unit === 'bytes' && value >= 1024))))");
}

TEST_F(Page, GoesWhereItIsPointedAndBack)
{
	Visit visit;

	vs::forge(dir, "20 1 20000 deadlock");
	check_legend_and_bytes(visit);
	check_evidence(visit);
	check_ways_back(visit);
	check_go_to_rank(visit);
	check_matrix(visit);
	visit.expect_true(
		"all tables are opened",
		"[...document.querySelectorAll('details')].every(each => each.open = true)");
	visit.act({ "size 400 700" });
	expect_all_within_the_width(visit);
	visit.expect_true("the rows are scrolled", "(frame.scrollTop = 200) > 0");
	visit.act({ "print page.pdf" });
	visit.expect_json("printing leaves the page as it was",
			  "ask [frame.scrollTop, document.body.offsetWidth <= 400]", "[200, true]");
	expect_it_to_print_whole(visit);
	browse({}, visit);
}
