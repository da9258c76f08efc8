// Where the report goes, and what it leaves alone.
#include "tests/cluster/expect.hpp"

class File : public testing::Test
{
      protected:
	void SetUp() override
	{
		dir.must(vs::marathon(2, "", "exchange 5 well"));
	}

	void expect_refusal(const std::string &line, const std::string &complaint)
	{
		std::string before = dir.must("ls -A").out;
		vs::Result result = dir.run(line);

		EXPECT_EQ(result.status, 2) << line;
		EXPECT_TRUE(vs::printed(result, complaint));
		EXPECT_EQ(dir.must("ls -A").out, before) << line;
	}

	vs::Scratch dir;
};

TEST_F(File, IsTheSameWhereverItGoes)
{
	dir.must("umask 022; cp -r t 'a b'; verbscope report -o 'a page.html' 'a b/'");
	dir.must("set -o pipefail; verbscope report -o - t | cmp - 'a page.html'");
	dir.must("set -o pipefail; verbscope report t --output /dev/stdout | cmp - 'a page.html'");
	EXPECT_EQ(dir.must("stat -c %a 'a page.html'").out, "644\n");
	dir.must("chmod 600 'a page.html'; ln -s 'a page.html' link; verbscope report -o link t");
	EXPECT_EQ(dir.must("stat -c %a link 'a page.html'").out, "777\n600\n");
	// For a viewer that runs no scripts.
	EXPECT_TRUE(vs::contains(dir.read("link"), "id=\"headline\">2 ranks finished"));
}

TEST_F(File, AFailureSaysWhyAndLosesNothing)
{
	dir.write("solver.c", "precious");
	dir.must("verbscope report -o page.html t; cp page.html copy");
	expect_refusal("verbscope report t", "needs -o");
	expect_refusal("verbscope report -o page.html", "needs a trace");
	expect_refusal("verbscope report -o page.html absent", "absent");
	expect_refusal("verbscope report -o nowhere/page.html t", "No such file");
	expect_refusal("verbscope report -o t t", "Is a directory");
	expect_refusal("verbscope report -o new/ t", "Is a directory");
	expect_refusal("verbscope report -o /dev/full t", "No space left");
	expect_refusal("verbscope report -o - t >/dev/full", "cannot write");
	expect_refusal("ulimit -f 40; verbscope report -o page.html t", "File too large");
	expect_refusal("verbscope report -o solver.c t", "not a report");
	EXPECT_EQ(dir.read("solver.c"), "precious");
	dir.must("cmp page.html copy && verbscope report --force -o solver.c t && cmp solver.c "
		 "copy");
}
