// `doctor` on real verbs.
#include "tests/doctor/checkup.hpp"

using namespace testing;

TEST(DoctorOnSoftRoce, FollowsThePortAsItsInterfaceChanges)
{
	VS_SKIP_IF(vs::missing_guest());
	vs::Scratch dir;
	vs::Result guest = dir.run_in_guest(R"(
		link=$(rdma link show rxe0/1 | sed -E 's/.*netdev ([^ ]+).*/\1/')
		ibv_devinfo >devinfo
		verbscope doctor --json >up.json
		ip -4 address flush dev "$link"
		while ibv_devinfo -v | grep -q ::ffff:; do sleep 0.2; done
		verbscope doctor --json >bare.json
		ip link set "$link" down
		while ibv_devinfo | grep -q PORT_ACTIVE; do sleep 0.2; done
		verbscope doctor --json >down.json
		echo $? >status
		mv /dev/infiniband /dev/elsewhere
		verbscope doctor --json >hidden.json)");

	ASSERT_TRUE(dir.exists("hidden.json")) << guest;
	vs::Json up = vs::Json::parse(dir.read("up.json")),
		 down = vs::Json::parse(dir.read("down.json"));
	vs::Json port = up["devices"].at(0)["ports"].at(0);

	EXPECT_EQ(up["devices"].at(0)["name"].str(), "rxe0");
	EXPECT_EQ(port["state"].str() + " " + port["link_layer"].str(), "ACTIVE Ethernet");
	EXPECT_THAT(dir.read("devinfo"),
		    ContainsRegex("active_mtu:\\s+" + port["active_mtu"].dump() + " "));
	EXPECT_THAT(port["gids"].at(1)["gid"].str(), StartsWith("::ffff:"));
	EXPECT_EQ(port["gids"].at(1)["type"].str(), "RoCE v2");
	EXPECT_TRUE(up["recording"]["works"].num()) << up;
	EXPECT_THAT(vs::problems(up, "gid"), IsEmpty());
	EXPECT_THAT(vs::problems(vs::Json::parse(dir.read("bare.json")), "gid"),
		    vs::one_like("IP address"));
	EXPECT_THAT(vs::problems(down, "port-down"),
		    vs::one_like("rxe0 port 1 .*DOWN.*interface up"));
	EXPECT_EQ(dir.read("status"), "1\n");
	EXPECT_THAT(vs::problems(vs::Json::parse(dir.read("hidden.json")), "device-unusable"),
		    vs::one_like("rxe0.*/dev/infiniband"));
}
