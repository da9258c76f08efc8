// What takes a real kernel: its QPs and ports, and Yama.
#include "tests/live/live.hpp"

TEST(AttachInGuest, ReadsPortsAndQpsAndExplainsYama)
{
	vs::Mpi mpi("mpich");
	vs::Scratch dir;

	VS_SKIP_IF(mpi.missing + vs::missing_guest());
	vs::build_hung(dir, mpi);
	vs::Result result = dir.run_in_guest(
		vs::started(mpi.soft_roce + " " + mpi.run(3, "./hung polls")) +
		"verbscope attach -o up $job\n"
		"ip link set $(cat /sys/class/infiniband/*/parent | head -1) down\n"
		"verbscope attach -o down $job\n"
		"echo 3 >/proc/sys/kernel/yama/ptrace_scope; verbscope attach -o yama $job\n"
		"kill $job; wait");
	std::vector<vs::Json> qps = vs::named(dir.replay("up"), "kernel_qp");

	ASSERT_GE(qps.size(), 3) << result;
	EXPECT_THAT(qps[0]["fields"]["port_state"].str(), HasSubstr("ACTIVE"));
	EXPECT_EQ(dir.run("verbscope diagnose --hosts up").out, "");
	EXPECT_EQ(vs::gist(dir.diagnose("down")), "hung port-down 0,1,2") << result;
	EXPECT_EQ(dir.run("verbscope diagnose --hosts down").out,
		  dir.diagnose("down")["coverage"]["hosts"].at(0)["host"].str() + "\n");
	EXPECT_THAT(vs::unwrapped(dir.run("verbscope diagnose yama").out),
		    HasSubstr("only /proc shows ranks 0-2, as ptrace is refused: "
			      "kernel.yama.ptrace_scope is 3"));
}
