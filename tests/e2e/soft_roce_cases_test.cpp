// The cases of tests/cases/verbs on real verbs.
#include "tests/e2e/expect.hpp"

TEST(VerbsCases, GetTheirVerdictsOnSoftRoce)
{
	VS_SKIP_IF(vs::missing_guest());
	vs::expect_cases_pass("soft-roce", "verbs/*.c" + vs::share(0, 6));
}
