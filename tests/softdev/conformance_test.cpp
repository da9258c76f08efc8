// The conformance suite on the software device.
#include "tests/softdev/expect.hpp"

static const std::string SUITE =
	" -- soft-conformance " + vs::source("tests/softdev/conformance/soft.known");

TEST(Conformance, HoldsOnInfiniBand)
{
	EXPECT_TRUE(vs::succeeded(vs::Scratch().run("verbscope soft" + SUITE, 600)));
}

TEST(Conformance, HoldsOnIwarp)
{
	EXPECT_TRUE(vs::succeeded(vs::Scratch().run("verbscope soft --iwarp" + SUITE, 600)));
}

TEST(Conformance, HasEveryDifferenceInTheManual)
{
	vs::Scratch dir;
	vs::Result result =
		dir.must("for probe in $(cut -d: -f1 " + vs::source("tests/softdev/conformance") +
			 "/*.known); do " + "grep -q \"^|.*\\`$probe\\`\" " +
			 vs::source("docs/software-device.md") +
			 " || echo $probe; done; test -n \"$probe\"");

	EXPECT_EQ(result.out, "");
}
