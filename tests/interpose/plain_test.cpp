// The preload touches nothing beyond the objects of a provider that has no extended ones.
#include "tests/interpose/recorded.hpp"

class PlainProvider : public testing::TestWithParam<const char *>
{
};

TEST_P(PlainProvider, KeepsItsMemory)
{
	vs::Recorded job(std::string("plain-job ") + GetParam());

	EXPECT_EQ(job.result.out, "");
	EXPECT_GE(job.all("qp_create").size(), 2);
	EXPECT_EQ(job.all("post_send").size(), job.all("qp_create").size());
	EXPECT_EQ(job.all("completion").size(), job.all("qp_create").size());
}

INSTANTIATE_TEST_SUITE_P(Qps, PlainProvider, testing::Values("created", "adopted", "asked"),
			 [](const auto &scene) { return scene.param; });
