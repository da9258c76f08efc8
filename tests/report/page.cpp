#include "tests/report/page.hpp"

void expect_all_within_the_width(Visit &visit)
{
	visit.expect_none("nothing reaches past the right edge, or scrolls sideways",
			  "[...document.querySelectorAll('body *')].filter(node => "
			  "!node.closest('svg') && node.checkVisibility() && "
			  "(node.getBoundingClientRect().right > "
			  "document.documentElement.clientWidth + 1 || "
			  "(getComputedStyle(node).overflowX === 'auto' && "
			  "node.scrollWidth > node.clientWidth)))"
			  ".map(node => node.outerHTML.slice(0, 80))");
}

void expect_it_to_print_whole(Visit &visit)
{
	visit.act({ "size 1600 900", "scheme dark", "paper" });
	expect_all_within_the_width(visit);
	visit.expect_true("paper is light", "sheet.getContext('2d').getImageData(1, 1, 1, 1)"
					    ".data[0] > 200");
}

void expect_no_raw_fields(Visit &visit)
{
	visit.expect_none(
		"events are in words",
		"timeline.texts.filter(text => /\\[[-\\d ]+\\]|^(mpi|process)_|"
		"\\b(object|context|comm|cq|pd|mr|srq|qp|iface|endpoint|value|send_cq|recv_cq|"
		"is_\\w+) \\d|access 0x/.test(text))");
}
