// The model and the core of the analyzers serve every layer, and so know of none.
#include "tests/structure/tree.hpp"

#include <gmock/gmock.h>
#include <regex>

using testing::ElementsAre;
using testing::IsEmpty;

static const char KINDS[] = "analyzers/core/kinds.def";

static bool is_in(const std::string &path, const std::string &folder)
{
	return path.rfind(folder + "/", 0) == 0;
}

static bool is_shared(const std::string &path)
{
	return is_in(path, "replay/model") || is_in(path, "analyzers/core");
}

static vs::Lines includes_of_layers(const vs::Tree &tree)
{
	vs::Lines found;

	for (const auto &[file, header, place] : vs::includes_in(tree))
		if (is_shared(file) && !is_shared(header) &&
		    (is_in(header, "replay/layers") || is_in(header, "analyzers")))
			found.push_back(place + ": " + header);
	return found;
}

// Comments and strings count too.
static vs::Lines names_of_layers(const vs::Tree &tree)
{
	// Not "compile", "jumping", "verbscope" or "strcmp".
	const std::regex name("mpi(?!l|ng)|verbs(?!cope)|ibv|rdma|(^|[^a-z])cm(?![a-z])",
			      std::regex::icase);
	vs::Lines found;

	for (const auto &[file, text] : tree) {
		int number = 0;

		if (!is_shared(file) || file == KINDS)
			continue;
		for (const std::string &line : vs::lines_of(text)) {
			number++;
			if (std::regex_search(line, name))
				found.push_back(file + ":" + std::to_string(number) + ": " + line);
		}
	}
	return found;
}

TEST(SharedCode, IsWhereTheRulesLook)
{
	for (const char *file : { "replay/model/layer.h", "replay/layers/list.h", KINDS })
		EXPECT_EQ(vs::product().count(file), 1) << file;
}

TEST(SharedCode, IncludesNoLayer)
{
	EXPECT_THAT(includes_of_layers(vs::product()), IsEmpty());
}

TEST(SharedCode, NamesNoLayer)
{
	EXPECT_THAT(names_of_layers(vs::product()), IsEmpty());
}

TEST(LayerRules, FindALayersHeader)
{
	EXPECT_THAT(includes_of_layers(
			    { { "analyzers/core/a.c", "#include \"analyzers/core/a.h\"\n"
						      "#include \"analyzers/new/a.h\"" },
			      { "analyzers/new/a.c", "#include \"replay/layers/new/a.h\"" },
			      { "replay/model/a.c", "#include \"replay/layers/new/a.h\"" } }),
		    ElementsAre("analyzers/core/a.c:2: analyzers/new/a.h",
				"replay/model/a.c:1: replay/layers/new/a.h"));
}

TEST(LayerRules, FindANameInAnyForm)
{
	for (const std::string line :
	     { "MPI_Recv", "/* mpirun */", "job->verbs", "libibverbs", "cm", "IBV_WC_SUCCESS",
	       "vs_cm_id", "the CM's", "<rdma/rdma_cma.h>" }) {
		EXPECT_THAT(names_of_layers({ { "replay/model/a.h", line } }),
			    ElementsAre("replay/model/a.h:1: " + line));
		EXPECT_THAT(names_of_layers({ { "analyzers/core/a.def", line }, { KINDS, line } }),
			    ElementsAre("analyzers/core/a.def:1: " + line));
	}
	EXPECT_THAT(
		names_of_layers({ { "replay/model/a.c", "verbscope compiles strcmp, jumping" } }),
		IsEmpty());
}
