// The table of kinds and docs/findings.md list the same kinds and reasons.
#include "tests/structure/tree.hpp"

#include <gmock/gmock.h>
#include <regex>
#include <set>

using testing::ElementsAre;
using testing::IsEmpty;

// Each kind, with its reasons.
using Kinds = std::map<std::string, std::set<std::string>>;

static const std::string NAME = "([a-z][a-z-]*)";

static Kinds table_of_kinds()
{
	static const struct {
		const char *kind, *reason;
	} rows[] = {
#define VS_KIND(id, kind, reason) { kind, reason },
#include "analyzers/core/kinds.def"
#undef VS_KIND
	};
	Kinds kinds;

	for (const auto &row : rows) {
		std::set<std::string> &reasons = kinds[row.kind];

		if (row.reason)
			reasons.insert(row.reason);
	}
	return kinds;
}

// The text under each heading that is a kind, or two joined by "and". Other headings have capitals.
static std::map<std::string, std::string> entries_in(const std::string &page)
{
	const std::regex heading("#+ " + NAME + "(?: and " + NAME + ")?");
	std::map<std::string, std::string> entries;
	vs::Lines open;

	for (const std::string &line : vs::lines_of(page)) {
		std::smatch match;

		if (line[0] == '#')
			open.clear();
		if (std::regex_match(line, match, heading))
			std::copy_if(match.begin() + 1, match.end(), std::back_inserter(open),
				     [](const std::ssub_match &name) { return name.matched; });
		for (const std::string &kind : open)
			entries[kind] += line + "\n";
	}
	return entries;
}

// Those that lead a row of a table, or start a sentence and stand before a colon. Elsewhere, a
// reason cannot be told from other code.
static std::set<std::string> reasons_defined_in(const std::string &entry)
{
	const std::regex reason("\n\\| `" + NAME + "` \\||(?:\n\n|\\.\\s)`" + NAME + "`:");
	std::set<std::string> reasons;

	for (std::sregex_iterator at(entry.begin(), entry.end(), reason), end; at != end; ++at)
		reasons.insert(at->str(1) + at->str(2));
	return reasons;
}

static vs::Lines disagreements(const Kinds &kinds, const std::string &page)
{
	const auto entries = entries_in(page);
	vs::Lines found;

	for (const auto &[kind, reasons] : kinds) {
		if (!entries.count(kind)) {
			found.push_back("not on the page: " + kind);
			continue;
		}
		for (const std::string &reason : reasons)
			if (entries.at(kind).find("`" + reason + "`") == std::string::npos)
				found.push_back("not on the page: " + kind + "/" + reason);
	}
	for (const auto &[kind, entry] : entries) {
		if (!kinds.count(kind)) {
			found.push_back("not in the table: " + kind);
			continue;
		}
		for (const std::string &reason : reasons_defined_in(entry))
			if (!kinds.at(kind).count(reason))
				found.push_back("not in the table: " + kind + "/" + reason);
	}
	return found;
}

TEST(Kinds, AreThoseOfTheDocs)
{
	EXPECT_THAT(disagreements(table_of_kinds(), vs::read_source("docs/findings.md")),
		    IsEmpty());
}

static const char PAGE[] = "# Findings\n"
			   "## Some group\n"
			   "### near and far\n"
			   "| reason | meaning |\n"
			   "| `row` | `other` |\n"
			   "## alone\n\n"
			   "`first`: one. Or it is `second`, and never `sure`: no reason.\n"
			   "## Never a cause\n"
			   "`stray`: no reason.\n";

TEST(KindRules, ReadEachFormOfEntry)
{
	EXPECT_THAT(disagreements({ { "near", { "row" } },
				    { "far", { "row" } },
				    { "alone", { "first", "second" } } },
				  PAGE),
		    IsEmpty());
}

TEST(KindRules, FindWhatEitherSideLacks)
{
	EXPECT_THAT(
		disagreements({ { "near", {} }, { "alone", { "stray" } }, { "new", {} } }, PAGE),
		ElementsAre("not on the page: alone/stray", "not on the page: new",
			    "not in the table: alone/first", "not in the table: far",
			    "not in the table: near/row"));
}
