// The conformance suite on Soft-RoCE, which may differ only in the ways that are listed.
#include "tests/softdev/expect.hpp"

TEST(Conformance, HasOnlyKnownDifferencesOnSoftRoce)
{
	VS_SKIP_IF(vs::missing_guest());

	vs::Scratch dir;

	EXPECT_TRUE(vs::succeeded(
		dir.run_in_guest("CASE_ADDR=192.0.2.1 soft-conformance " +
				 vs::source("tests/softdev/conformance/soft-roce.known"))));
}
