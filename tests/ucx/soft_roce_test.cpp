// UCX's rc_verbs on the kernel's Soft-RoCE, where the verbs below it are a second witness.
#include "tests/e2e/batch.hpp"
#include "tests/ucx/traffic.hpp"

TEST(SoftRoce, CarriesWhatUctPostsAndFailsAsOnTheSoftwareDevice)
{
	vs::Mpi mpi("mpich");
	vs::Batch batch;

	VS_SKIP_IF(vs::missing_guest());
	VS_SKIP_IF(mpi.missing);
	batch.add_pi("mpich");
	for (const char *scenario : { "wrong-tag", "killed" })
		batch.add_recorded(scenario,
				   mpi.soft_roce + " " + vs::ucp_pair("ucp-faulty", scenario),
				   "--timeout 90 --hang-timeout 4");
	vs::expect_pi_traced(batch, "mpich");

	std::vector<vs::Json> events = batch.dir.replay("mpich");

	vs::expect_posts_to_equal_arrivals(events, "rc_verbs");
	EXPECT_GE(vs::named(events, "post_send").size(), vs::named(events, "uct_post").size());
	vs::expect_cause(batch.dir, "wrong-tag", "unmatched-message/tag 0,1");
	vs::expect_cause(batch.dir, "killed", "rank-died/signal 1");
}
