// A job whose host, program, source file and communicator have markup and escapes in their names.
#ifndef VS_TESTS_STATS_ODD_NAMES_HPP
#define VS_TESTS_STATS_ODD_NAMES_HPP

#include "tests/mpi/expect.hpp"

namespace vs
{

// As they must be shown. A communicator is named after the line that made it.
inline const std::string ODD_HOST = R"(</script><img src=x onerror=hit()>\x1b[31m"&amp;\xff)";
inline const std::string ODD_FILE = R"(<b id=hit>{{data}}<!--\x1b]0;t\x07\xe2\x80\xae.c)";
inline const std::string ODD_COMM = "the communicator from MPI_Comm_dup";

// In `t`: one rank, which waits for a message from itself with a wrong tag.
inline void record_odd_names(const Scratch &dir)
{
	dir.write("odd.c", R"(#include <mpi.h>
#include <unistd.h>
#line 1 "<b id=hit>{{data}}<!--\033]0;t\007\342\200\256.c"
int main(int argc, char **argv)
{
	MPI_Comm comm;
	int word = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	MPI_Send(&word, 1, MPI_INT, 0, 1, comm);
	return MPI_Recv(&word, 1, MPI_INT, 0, 2, comm, MPI_STATUS_IGNORE);
}
)");
	dir.must("verbscope-mpicc -g odd.c -o '<i id=hit>'");
	dir.run("ODD_HOST=$'</script><img src=x onerror=hit()>\\e[31m\"&amp;\\xff' LD_PRELOAD=" +
		built("programs/libodd-host.so") +
		" verbscope record -o t --soft --hang-timeout 3 -- './<i id=hit>'");
}

// Nothing but printable ASCII and line ends.
inline testing::AssertionResult is_harmless(const std::string &text)
{
	for (char letter : text)
		if (letter != '\n' && (letter < ' ' || letter > '~'))
			return testing::AssertionFailure()
			       << "byte " << (int)letter << " in " << text;
	return testing::AssertionSuccess();
}

} // namespace vs

#endif
