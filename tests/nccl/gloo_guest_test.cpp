// Debian's Gloo on Soft-RoCE.
#include "tests/nccl/rings.hpp"

TEST(GlooOnSoftRoce, IsHealthyAndALateReceiverIsNamed)
{
	VS_SKIP_IF(VS_MISSING_GLOO + vs::missing_guest());
	vs::expect_healthy_and_late_on_soft_roce("gloo-ring events", "total 400\n");
}
