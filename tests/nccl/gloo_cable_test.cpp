// Debian's Gloo between two guests. Soft-RoCE retries for ever, so Gloo gets no error.
#include "tests/nccl/rings.hpp"

TEST(GlooOnSoftRoce, ACutLinkIsNamed)
{
	VS_SKIP_IF(VS_MISSING_GLOO + vs::Mpi("mpich").missing + vs::missing_guest());
	vs::expect_cut_named_on_soft_roce("gloo-ring events");
}
