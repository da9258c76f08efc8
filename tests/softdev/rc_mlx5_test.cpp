// Debian's UCX on the software libmlx5, with DEVX off and on.
#include "tests/softdev/rc_mlx5.hpp"

using vs::printed;
using vs::succeeded;

class RcMlx5 : public testing::TestWithParam<const char *>
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(mpich.missing);
	}

	const std::string devx = std::string("UCX_IB_MLX5_DEVX=") + GetParam() + " ";
	const bool has_devx = GetParam() == std::string("y");
	const bool thorough = getenv("VERBSCOPE_THOROUGH");
	const vs::Mpi mpich{ "mpich" };
};

TEST_P(RcMlx5, CarriesAllSizesForBothMpis)
{
	vs::Mpi openmpi("openmpi");

	VS_SKIP_IF(openmpi.missing);
	vs::SizesJob(mpich).expect_all_to_arrive(devx, has_devx ? 4 : 2);
	vs::SizesJob(openmpi).expect_all_to_arrive(devx, has_devx ? 2 : 4);
}

// Wire-up over ud_mlx5, other kinds of receive ring, completions of 64 bytes, and mixed objects.
TEST_P(RcMlx5, CarriesThemWithOtherSettings)
{
	vs::SizesJob job(mpich);

	job.expect_all_to_arrive(devx + "UCX_TLS=rc_x,self UCX_RC_MLX5_SRQ_TOPO=list "
					"UCX_IB_RX_INLINE=0 UCX_IB_TX_INLINE_RESP=0");
	if (has_devx)
		job.expect_all_to_arrive(devx + "UCX_IB_MLX5_DEVX_OBJECTS=dct");
	if (!thorough)
		return;
	for (const char *settings : { "UCX_RC_MLX5_SRQ_TOPO=cyclic_emulated", "UCX_IB_MMIO_MODE=db",
				      "UCX_IB_ADDR_TYPE=ib_global UCX_TLS=rc_x,self",
				      "UCX_RNDV_SCHEME=put_zcopy", "UCX_IB_PCI_RELAXED_ORDERING=on",
				      "UCX_RC_TX_QUEUE_LEN=8 UCX_RC_TX_CQ_MODERATION=4" })
		job.expect_all_to_arrive(devx + settings);
}

TEST_P(RcMlx5, RunsUcxPerftest)
{
	VS_SKIP_IF(vs::missing_program("ucx_perftest"));

	const std::string uct = " -x rc_mlx5 -d soft0:1";
	std::vector<std::string> tests = { "tag_lat -E sleep",
					   "ucp_am_bw -s 70000",
					   "ucp_put_lat",
					   "ucp_fadd",
					   "ucp_get -s 1000000",
					   "cswap" + uct,
					   "am_bw -D zcopy -H 100 -s 300,20,900" + uct };
	vs::Scratch dir;
	std::string batch;

	for (const char *test :
	     { "tag_bw", "tag_sync_lat", "stream_bw", "ucp_am_lat", "ucp_put_bw", "ucp_get" })
		for (const char *size : { "1", "64", "200", "8000", "300000" })
			if (thorough)
				tests.push_back(std::string(test) + " -s " + size);
	// Only with DEVX does UCX learn of the masked operations.
	if (has_devx)
		tests.insert(tests.end(), { "swap" + uct, "fadd -s 4" + uct, "ucp_cswap -s 4" });
	for (const std::string &test : tests) {
		std::string command = "ucx_perftest -p " + vs::free_port();
		vs::Result result =
			dir.run(devx + "verbscope soft --mlx5 soft-pair " + vs::quote(command) +
				" " + vs::quote(command + " 127.0.0.1 -w 10 -n 100 -t " + test));

		EXPECT_TRUE(succeeded(result)) << test;
		EXPECT_TRUE(printed(result, "Final:")) << test;
	}
}

static const std::string IMPATIENT = "UCX_RC_TIMEOUT=2ms UCX_HANDLE_ERRORS=none ";
static const std::string RETRY_EXCEEDED =
	"Transport retry count exceeded on soft0:1/IB (synd 0x15 vend 0x81";

TEST_P(RcMlx5, ReportsFaultsAsOnAnAdapter)
{
	const std::pair<std::string, std::string> faults[] = {
		{ "cut:between=0-1,after=200", RETRY_EXCEEDED },
		{ "port-down:rank=1,after=200", RETRY_EXCEEDED },
		{ "drop:percent=100,after=200", RETRY_EXCEEDED },
		{ "delay:by=1h,after=200", RETRY_EXCEEDED },
		{ "qp-fail:rank=1,after=200", "local work queue catastrophic error" },
		{ "limit:max_qp=1",
		  has_devx ? "mlx5dv_devx_obj_create(QP) failed" : "mlx5dv_create_qp" },
		{ "limit:max_srq=0",
		  has_devx ? "mlx5dv_devx_obj_create(RMP) failed" : "ibv_create_srq" },
	};
	vs::SizesJob job(mpich);

	for (const auto &[fault, effect] : faults) {
		// Hydra may drop what a rank printed just before it aborted.
		vs::Result result = job.run(devx + IMPATIENT, "--fault " + fault, 2,
					    "sh -c 'exec ./sizes 0 >>said 2>&1'");

		result.out += job.dir.must("cat said && rm said").out;
		EXPECT_TRUE(printed(result, effect)) << fault;
		EXPECT_FALSE(result.timed_out) << fault;
		// UCX asks the QP for its peer.
		if (effect == RETRY_EXCEEDED) {
			EXPECT_TRUE(std::regex_search(result.out + result.err,
						      std::regex("rqpn 0x[1-9a-f]\\w* dlid=1 ")))
				<< result;
		}
	}
}

TEST_P(RcMlx5, OutlastsPassingFaults)
{
	vs::Result result = vs::SizesJob(mpich).run(
		devx + "UCX_RC_TIMEOUT=8ms UCX_LOG_LEVEL=diag",
		"--fault drop:percent=0.1,after=100 --fault delay:by=1ms,after=300,for=20ms "
		"--fault port-down:rank=1,after=500,for=10ms");

	EXPECT_TRUE(printed(result, "all arrived"));
	EXPECT_TRUE(printed(result, "port error"));
}

INSTANTIATE_TEST_SUITE_P(Devx, RcMlx5, testing::Values("n", "y"), vs::stack_name);
