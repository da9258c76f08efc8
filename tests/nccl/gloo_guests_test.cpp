// Debian's Gloo on Soft-RoCE.
#include "tests/nccl/rings.hpp"

TEST(GlooOnSoftRoce, IsHealthyAndItsFaultsAreNamed)
{
	VS_SKIP_IF(VS_MISSING_GLOO + vs::Mpi("mpich").missing + vs::missing_guest());
	vs::expect_all_on_soft_roce("gloo-ring events", "total 400\n");
}
