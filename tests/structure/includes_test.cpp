// Which module may include which. A module is a top folder, or any folder in replay/, analyzers/
// or inspect/.
#include "tests/structure/tree.hpp"

#include <algorithm>
#include <fnmatch.h>
#include <gmock/gmock.h>
#include <set>

using testing::ElementsAre;
using testing::IsEmpty;

// Patterns as in the shell, but `*` also matches a slash. A module's row is the first that fits.
static const struct Row {
	const char *module;
	std::vector<const char *> uses;
} ALLOWED[] = {
	{ "base", {} },
	{ "format", { "base" } },
	{ "tracepoints", { "base" } },
	{ "journal", { "base", "tracepoints" } },
	{ "python", { "base" } },
	{ "interpose", { "base", "tracepoints", "journal", "python" } },
	{ "transport", { "base", "tracepoints" } },
	{ "record", { "base", "format", "tracepoints", "journal", "python" } },

	{ "replay/clock", { "base" } },
	{ "replay/symbols", { "base", "format", "tracepoints" } },
	{ "replay/parallel", { "base" } },
	{ "replay/ctf", { "base", "format", "tracepoints", "replay/clock", "replay/parallel" } },
	{ "replay/model",
	  { "base", "format", "tracepoints", "replay/clock", "replay/symbols", "replay/ctf" } },
	{ "replay*", { "base", "format", "tracepoints", "replay/*" } },

	{ "analyzers/core", { "base", "replay/model" } },
	{ "analyzers*", { "base", "tracepoints", "replay/*", "analyzers/*" } },

	{ "inspect", { "base", "replay/model" } },
	// The doctor tries recording out; the others only read traces.
	{ "inspect/doctor", { "base", "format", "tracepoints", "record", "replay/*", "inspect" } },
	{ "inspect/*", { "base", "format", "tracepoints", "replay*", "analyzers/*", "inspect*" } },

	{ "cli",
	  { "base", "format", "tracepoints", "record", "replay*", "analyzers/*", "inspect*" } },
};

// For each module, the others that it includes, and one place where it does.
using Uses = std::map<std::string, std::map<std::string, std::string>>;

static std::string module_of(const std::string &path)
{
	std::string top = vs::top_folder(path);

	if (top == "replay" || top == "analyzers" || top == "inspect")
		return path.substr(0, path.rfind('/'));
	return top;
}

static Uses uses_in(const vs::Tree &tree)
{
	Uses uses;

	for (const vs::Include &include : vs::includes_in(tree)) {
		const std::string user = module_of(include.file), used = module_of(include.header);

		if (user != used)
			uses[user].emplace(used, include.place);
	}
	return uses;
}

static bool may_use(const std::string &user, const std::string &used)
{
	for (const Row &row : ALLOWED)
		if (!fnmatch(row.module, user.c_str(), 0))
			return std::any_of(row.uses.begin(), row.uses.end(), [&](const char *each) {
				return !fnmatch(each, used.c_str(), 0);
			});
	return false;
}

static vs::Lines forbidden_uses(const vs::Tree &tree)
{
	vs::Lines found;

	for (const auto &[user, all] : uses_in(tree))
		for (const auto &[used, place] : all)
			if (!may_use(user, used))
				found.push_back(place + ": " + user + " may not use " + used);
	return found;
}

static bool reaches(const Uses &uses, const std::string &from, const std::string &to,
		    std::set<std::string> &seen)
{
	if (from == to)
		return true;
	if (!seen.insert(from).second || !uses.count(from))
		return false;
	return std::any_of(uses.at(from).begin(), uses.at(from).end(),
			   [&](const auto &use) { return reaches(uses, use.first, to, seen); });
}

static vs::Lines uses_on_circles(const vs::Tree &tree)
{
	const Uses uses = uses_in(tree);
	vs::Lines found;

	for (const auto &[user, all] : uses)
		for (const auto &[used, place] : all)
			if (std::set<std::string> seen; reaches(uses, used, user, seen))
				found.push_back(place + ": " + user + " -> " + used);
	return found;
}

TEST(Includes, AreFoundInEveryModule)
{
	std::set<std::string> modules;

	for (const vs::Include &include : vs::includes_in(vs::product()))
		modules.insert(module_of(include.file));
	for (const Row &row : ALLOWED)
		EXPECT_TRUE(std::any_of(modules.begin(), modules.end(),
					[&](const std::string &each) {
						return !fnmatch(row.module, each.c_str(), 0);
					}))
			<< row.module;
}

TEST(Includes, MakeNoCircle)
{
	EXPECT_THAT(uses_on_circles(vs::product()), IsEmpty());
}

TEST(Includes, GoOneWay)
{
	EXPECT_THAT(forbidden_uses(vs::product()), IsEmpty());
}

TEST(IncludeRules, FindACircleAndLeaveOutWhatLeadsToIt)
{
	EXPECT_THAT(uses_on_circles({ { "cli/main.c", "#include \"inspect/a/a.h\"" },
				      { "inspect/a/a.h", "#include \"inspect/b/b.h\"" },
				      { "inspect/b/b.h", "\n#  include <inspect/c/c.h>" },
				      { "inspect/c/c.h", "#include \"../a/a.h\"" } }),
		    ElementsAre("inspect/a/a.h:1: inspect/a -> inspect/b",
				"inspect/b/b.h:2: inspect/b -> inspect/c",
				"inspect/c/c.h:1: inspect/c -> inspect/a"));
}

TEST(IncludeRules, FindAUseUpwardsOrSidewaysOrByAnUnknownModule)
{
	EXPECT_THAT(forbidden_uses({ { "base/a.c", "#include <stdio.h>\n#include \"cli/a.h\"" },
				     { "cli/a.c", "#include \"base/a.h\"\n#include \"tests/a.h\"" },
				     { "interpose/mpi/a.c", "#include \"replay/model/a.h\"" },
				     { "novel/a.c", "#include \"base/a.h\"" } }),
		    ElementsAre("base/a.c:2: base may not use cli",
				"cli/a.c:2: cli may not use tests",
				"interpose/mpi/a.c:1: interpose may not use replay/model",
				"novel/a.c:1: novel may not use base"));
}
