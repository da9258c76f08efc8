// The OSU benchmarks, as conda-forge's MVAPICH ships them, with their validation on.
#include "tests/mpi/expect.hpp"

#include <sstream>

TEST(Osu, BenchmarksPassTheirValidation)
{
	vs::Mpi mvapich("conda-mvapich");
	vs::Scratch dir;
	int validated = 0;

	VS_SKIP_IF(mvapich.missing);

	std::istringstream programs(dir.must("find $(dirname $(echo " + mvapich.cc +
					     " | grep -o '[^ "
					     "]*/bin/mpicc'))/../libexec/osu-micro-benchmarks/mpi/"
					     "{pt2pt,collective} -type f")
					    .out);

	for (std::string program; getline(programs, program);) {
		if (!vs::contains(dir.run(vs::mpirun(1, program + " -h")).out, "--validation"))
			continue;
		if (vs::contains(program, "latency_mt"))
			program += " -t 2:2";

		vs::Result result = dir.run(vs::mpirun(vs::contains(program, "/pt2pt/") ? 2 : 4,
						       program + " -c -i 3 -x 1 -m :262144"));

		EXPECT_TRUE(vs::succeeded(result)) << program;
		EXPECT_TRUE(vs::printed(result, vs::contains(program, "_barrier") ? "Avg" : "Pass"))
			<< program;
		EXPECT_FALSE(vs::printed(result, "Fail")) << program << result;
		validated++;
	}
	printf("%d benchmarks\n", validated);
	EXPECT_GE(validated, 30);
}
