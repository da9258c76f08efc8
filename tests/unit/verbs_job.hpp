// A scripted job of plain verbs. Rank R's port has LID R + 1, and its QP the number 0x10 + R.
// Each rank has a region of 4096 bytes at 0x1000 with key 0x100 + R, and a receive in it.
#ifndef VS_TESTS_UNIT_VERBS_JOB_HPP
#define VS_TESTS_UNIT_VERBS_JOB_HPP

#include "tests/unit/job.hpp"

#include <infiniband/verbs.h>

namespace vs
{

// The objects' numbers are: context 1, CQ 2, PD 3, region 4, QP 5, completion channel 6.
class Verbs : public Job
{
      public:
	// Whether the objects are those of an MPI library, or the own ones of an MPI program.
	enum Mpi { NO_MPI, UNDER_MPI, BESIDE_MPI };

	// `device` overrides fields of device_open.
	explicit Verbs(int ranks, const std::string &type = "IBV_QPT_RC",
		       const std::string &device = "", Mpi mpi = NO_MPI);

	Verbs &on(int rank, const std::string &line);
	// `wrong` overrides fields on the way to RTR and RTS.
	Verbs &connect(int rank, int peer, const std::string &wrong = "");
	Verbs &pair(); // ranks 0 and 1, rightly
	// 2000 bytes, unsignaled unless `more` says flags=2.
	Verbs &post(int rank, const std::string &more = "");
	Verbs &receive(int rank, const std::string &more = "");
	Verbs &complete(int rank, const std::string &more = "");
	Verbs &fail(int rank, const std::string &status);
	Verbs &after(double seconds);
	Verbs &exits(int rank, int status);
	// The first `ranks` wait for a CQ event until the job is ended.
	Verbs &hang(int ranks);

      private:
	std::map<int, int> sends, receives;
};

} // namespace vs

#endif
