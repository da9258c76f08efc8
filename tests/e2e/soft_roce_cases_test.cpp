// The cases of tests/cases/verbs whose kinds `diagnose` knows, and the healthy ones, on real verbs.
#include "tests/e2e/expect.hpp"

TEST(VerbsCases, GetTheirVerdictsOnSoftRoce)
{
	VS_SKIP_IF(vs::missing_guest());
	vs::expect_cases_pass(
		"soft-roce", "$(grep -lE 'expect: (healthy|qp-misconnected|rank-died)' verbs/*.c)");
}
