// Each --fault gets one verdict, whether UCX runs rc_verbs, or rc_mlx5 without DEVX or with it.
#include "tests/mlx5/recorded.hpp"

namespace
{

const std::string IMPATIENT = "UCX_RC_TIMEOUT=30ms";
const std::string NO_ROOM = "setup-rejected/capacity 1";

struct Fault {
	std::string spec;  // a K stands for the place of rank 1's QP to rank 0 among its QPs
	std::string cause; // or "" if the job gets over it
	std::string usual; // the MPIs that meet it without VERBSCOPE_THOROUGH
	std::string settings = IMPATIENT;
	// UCX tries a registration again for ever, and time in MPI_Init is no hang.
	std::string limit = "--hang-timeout 3";
};

const Fault FAULTS[] = {
	{ "cut:between=0-1,after=200", "fabric 0,1", "mpich openmpi" },
	{ "cut:between=0-1,after=200", "fabric 0,1", "", "UCX_RC_TIMEOUT=inf" },
	{ "cut:between=0-1", "fabric 0,1", "" },
	{ "cut:between=0-1,after=200,for=20ms", "", "" },
	{ "drop:percent=100,after=200", "fabric 0,1", "" },
	{ "drop:percent=0.1,after=200", "", "" },
	{ "delay:by=1h,after=200", "fabric 0,1", "" },
	{ "delay:by=1ms,after=200,for=50ms", "", "" },
	{ "port-down:rank=1,after=200", "port-down 1", "mpich" },
	{ "port-down:rank=1,after=200", "port-down 1", "", "UCX_RC_TIMEOUT=inf" },
	{ "port-down:after=200", "port-down 0,1", "" },
	{ "port-down:rank=1", "port-down 1", "" },
	{ "port-down:rank=1,after=200,for=20ms", "", "" },
	{ "qp-fail:rank=1,after=200", "peer-qp-gone/error 1", "mpich" },
	{ "qp-fail:rank=1,qp=K,after=200", "peer-qp-gone/error 1", "" },
	{ "limit:rank=1,max_qp=1", NO_ROOM, "" },
	{ "limit:rank=1,max_qp_wr=3", NO_ROOM, "" },
	{ "limit:rank=1,max_sge=1", NO_ROOM, "" },
	{ "limit:rank=1,max_inline_data=8", NO_ROOM, "" },
	{ "limit:rank=1,max_cq=0", NO_ROOM, "" },
	{ "limit:rank=1,max_cqe=5", NO_ROOM, "" },
	{ "limit:rank=1,max_pd=0", NO_ROOM, "" },
	{ "limit:rank=1,max_ah=0", NO_ROOM, "" },
	{ "limit:rank=1,max_srq=0", NO_ROOM, "mpich" },
	{ "limit:rank=1,max_srq_wr=4", NO_ROOM, "" },
	{ "limit:rank=1,max_mr=1", NO_ROOM, "", IMPATIENT, "--timeout 6" },
	{ "limit:rank=1,max_mr_size=4K", "registration-failed/invalid 1", "", IMPATIENT,
	  "--timeout 6" },
	{ "limit:rank=1,memlock=64K", "registration-failed/memlock 1", "", IMPATIENT,
	  "--timeout 6" },
	{ "limit:rank=1,max_qp_rd_atom=1", "qp-misconnected/read-depth 1", "mpich" },
	{ "limit:rank=1,max_msg_sz=64K", "", "" },
	{ "limit:rank=1,mtu=256", "", "" },
	{ "limit:rank=1,cm_timeout_ms=1", "", "" },
};

// UCX makes other QPs first, and how many depends on the transport.
std::string place_of_connected_qp(const vs::SizesJob &job, const vs::Transport &transport)
{
	std::map<long long, size_t> places;
	std::set<long long> own;
	size_t place = 0;

	vs::record_over(transport, job.dir, job.mpi.run(2, "./sizes 1"));
	for (const vs::Json &event : job.dir.replay("t", "--rank 1")) {
		const vs::Json fields = event["fields"];

		if (event["event"].str() == "qp_create" && !fields["error"].num()) {
			places.emplace(fields["qp"].num(), places.size() + 1);
			own.insert(fields["qpn"].num());
		} else if (event["event"].str() == "qp_modify" && fields["dest_qp_num"].num() &&
			   !own.count(fields["dest_qp_num"].num())) {
			place = places.at(fields["qp"].num());
		}
	}
	return std::to_string(place);
}

void expect_verdict(const vs::SizesJob &job, const vs::Transport &transport, const Fault &fault)
{
	SCOPED_TRACE(transport.name + " " + fault.spec + " " + fault.settings);

	std::string spec = fault.spec;
	// The others strike a job that would go on for ever.
	bool tries_all = fault.cause.empty() || vs::contains(spec, "limit:");

	if (size_t at = spec.find("=K"); at != std::string::npos)
		spec.replace(at + 1, 1, place_of_connected_qp(job, transport));

	vs::Result result = vs::record_over(
		transport, job.dir, job.mpi.run(2, tries_all ? "./sizes" : "./sizes 0"),
		fault.settings, "--lossless --fault " + spec + " " + fault.limit);

	if (fault.cause.empty()) {
		EXPECT_TRUE(vs::printed(result, "all arrived"));
		vs::expect_healthy(job.dir, "t", 2);
	} else {
		EXPECT_NO_THROW(vs::expect_cause(job.dir, "t", fault.cause));
	}
}

using EachFault = testing::TestWithParam<const char *>;

TEST_P(EachFault, GetsTheSameVerdictOnEachTransport)
{
	vs::Mpi mpi(GetParam());

	VS_SKIP_IF(mpi.missing);

	vs::SizesJob job(mpi);

	for (const Fault &fault : FAULTS)
		if (getenv("VERBSCOPE_THOROUGH") || vs::contains(fault.usual, GetParam()))
			for (const vs::Transport *each : { &vs::RC_VERBS, &vs::MLX5DV, &vs::DEVX })
				expect_verdict(job, *each, fault);
}

INSTANTIATE_TEST_SUITE_P(Debian, EachFault, testing::Values("mpich", "openmpi"), vs::stack_name);

} // namespace
