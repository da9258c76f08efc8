// The software libmlx5 by itself: its interface, its option, and the probes of its rings.
#include "tests/softdev/expect.hpp"

using vs::printed;
using vs::succeeded;

TEST(Mlx5, PassesItsProbes)
{
	EXPECT_TRUE(
		succeeded(vs::Scratch().run("verbscope soft --mlx5 soft-mlx5-probes /dev/null")));
}

// A preload would see such a call, which the real library does not make.
TEST(Mlx5, CallsNoVerbByItsName)
{
	vs::Result imports = vs::Scratch().must("nm -D --undefined-only " +
						vs::built("lib/verbscope/soft/mlx5/libmlx5.so.1"));

	EXPECT_TRUE(printed(imports, "vs_adapter"));
	EXPECT_FALSE(printed(imports, "ibv_"));
}

TEST(Mlx5, IsThereOnlyWhenAskedFor)
{
	vs::Scratch dir;
	const std::string probe = " soft-mlx5-probes /dev/null verbs_on_direct_objects";

	EXPECT_TRUE(succeeded(dir.run("verbscope record -o t --soft --mlx5" + probe)));
	EXPECT_TRUE(printed(dir.run("verbscope soft" + probe), "Operation not supported"));
	EXPECT_TRUE(printed(dir.run("verbscope soft --mlx5 verbscope soft" + probe),
			    "Operation not supported"));
	EXPECT_TRUE(printed(dir.run("verbscope record -o u --mlx5 true"), "add --soft"));
	EXPECT_TRUE(printed(dir.run("verbscope soft --mlx5 --iwarp true"), "leave out --iwarp"));
}

TEST(Mlx5, ChoosesUcxsTransportUnlessTheUserHas)
{
	vs::Scratch dir;

	EXPECT_EQ(dir.must("env -u UCX_TLS verbscope soft --mlx5 printenv UCX_TLS").out,
		  "rc_mlx5,ud_verbs,self\n");
	EXPECT_EQ(dir.must("UCX_TLS=rc verbscope soft --mlx5 printenv UCX_TLS").out, "rc\n");
}
