// Jobs that share one boot of the guest, and one folder.
#ifndef VS_TESTS_E2E_BATCH_HPP
#define VS_TESTS_E2E_BATCH_HPP

#include "tests/harness/harness.hpp"

namespace vs
{

class Batch
{
      public:
	void add(const std::string &name, const std::string &line);
	// Adds `line` under `verbscope record`, with the trace `name`.
	void add_recorded(const std::string &name, const std::string &line,
			  const std::string &options = "--timeout 90");
	// Adds jobs/pi.c on a stack over rxe0, as `stack` and, untraced, as `stack`.plain.
	void add_pi(const std::string &stack);

	bool empty() const;

	// The first call boots the guest and runs every job.
	Result result(const std::string &name);

	Scratch dir;

      private:
	std::string script, console;
	bool booted = false;
};

// That the job of Batch::add_pi() ran unharmed, over verbs, and was found healthy.
void expect_pi_traced(Batch &batch, const std::string &stack);

} // namespace vs

#endif
