// Debian's own verbs programs on the software device, untraced and traced.
#include "tests/softdev/expect.hpp"

using vs::printed;
using vs::succeeded;

struct Tool {
	std::string name, command;
	std::string says;
	size_t requests; // that the client posts at least
	std::string device = "", as_server = "", as_client = "127.0.0.1";
};

static std::ostream &operator<<(std::ostream &stream, const Tool &tool)
{
	return stream << tool.command;
}

static std::vector<Tool> tools()
{
	const std::string rping = "rping -V -v -C 20 -a 127.0.0.1", last_ping = "rdma-ping-19:";
	std::vector<Tool> all = {
		{ "rc", "ibv_rc_pingpong -c -n 100", "100 iters", 100 },
		{ "rc_builders", "ibv_rc_pingpong -N -n 100", "100 iters", 100 },
		{ "rc_events", "ibv_rc_pingpong -e -n 100", "100 iters", 100 },
		{ "uc", "ibv_uc_pingpong -c -n 100", "100 iters", 100 },
		{ "ud", "ibv_ud_pingpong -c -n 100", "100 iters", 100 },
		{ "srq", "ibv_srq_pingpong -c -n 100", "100 iters", 100 },
		{ "rping", rping, last_ping, 40, "", "-s", "-c" },
		{ "rping_iwarp", rping, last_ping, 40, "--iwarp", "-s", "-c" },
		{ "read_bw_iwarp", "ib_read_bw -F -R -n 100", "BW average", 100, "--iwarp" },
	};

	for (const std::string operation : { "send", "write", "read", "atomic" })
		for (const std::string measure : { "_lat", "_bw" }) {
			std::string name = operation + measure,
				    command = "ib_" + name + " -F -n 100";
			std::string says = measure == "_lat" ? "t_typical" : "BW average";

			all.push_back({ name, command, says, 100 });
			all.push_back({ name + "_cm", command + " -R", says, 100 });
		}
	return all;
}

static std::string pair_of(const Tool &tool)
{
	std::string command = tool.command + " -p " + vs::free_port() + " ";

	return "soft-pair " + vs::quote(command + tool.as_server) + " " +
	       vs::quote(command + tool.as_client);
}

using Stock = testing::TestWithParam<Tool>;

TEST_P(Stock, PassesUntracedAndTraced)
{
	const Tool &tool = GetParam();

	VS_SKIP_IF(vs::missing_program(tool.command.substr(0, tool.command.find(' '))));

	vs::Scratch dir;

	for (const std::string start : { "soft ", "record -o t --soft " }) {
		vs::Result result =
			dir.run("verbscope " + start + tool.device + " " + pair_of(tool));

		ASSERT_TRUE(succeeded(result)) << start;
		EXPECT_TRUE(printed(result, tool.says));
		EXPECT_FALSE(printed(result, "invalid data"));
	}
	EXPECT_GE(vs::named(dir.replay("t"), "post_send", 1).size(), tool.requests);
	vs::expect_healthy(dir, "t", 2);
}

INSTANTIATE_TEST_SUITE_P(Debian, Stock, testing::ValuesIn(tools()),
			 [](const auto &info) { return info.param.name; });

TEST(Devinfo, DescribesTheDevice)
{
	VS_SKIP_IF(vs::missing_program("ibv_devinfo"));

	vs::Scratch dir;
	vs::Result plain = dir.must("verbscope soft ibv_devinfo -v");

	for (const char *part : { "soft0", "InfiniBand", "PORT_ACTIVE", "4096", "fe80:" })
		EXPECT_TRUE(printed(plain, part));
	EXPECT_EQ(dir.must("verbscope record --soft -o t ibv_devinfo -v").out, plain.out);
	EXPECT_TRUE(printed(dir.must("verbscope soft --iwarp ibv_devinfo"), "iWARP"));
	EXPECT_TRUE(printed(dir.must("verbscope soft --fault port-down ibv_devinfo"), "PORT_DOWN"));
}
