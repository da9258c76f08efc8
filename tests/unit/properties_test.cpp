// Random programs, run on a small model of MPI with a random schedule. All are seeded.
#include "tests/unit/job.hpp"

#include <algorithm>
#include <deque>
#include <random>

using namespace vs;

namespace
{

constexpr unsigned SEEDS = 150;

struct Step {
	enum { SEND, RECEIVE, ALLREDUCE } kind;
	int peer, tag;
	bool eager, lost;
	std::string op = "MPI_SUM";
};

class Traffic
{
      public:
	// Every rank follows one global order of exchanges, so the program is safe.
	explicit Traffic(unsigned seed)
	    : random(seed), programs(3 + below(4)), job((int)programs.size())
	{
		for (int i = 0; i < 40; i++) {
			int from = below(size()), to = (from + 1 + below(size() - 1)) % size();

			programs[from].push_back({ Step::SEND, to, i, below(2) == 0, false });
			programs[to].push_back({ Step::RECEIVE, from, i, false, false });
			for (int rank = 0; i % 8 == 7 && rank < size(); rank++)
				programs[rank].push_back({ Step::ALLREDUCE, 0, i, false, false });
		}
	}

	int below(int limit)
	{
		return (int)(random() % (unsigned)limit);
	}

	int size() const
	{
		return (int)programs.size();
	}

	// A step of this kind, and its rank.
	std::pair<int, Step *> pick(int kind)
	{
		for (;;) {
			int rank = below(size());
			Step &step = programs[rank][below((int)programs[rank].size())];

			if (step.kind == kind)
				return { rank, &step };
		}
	}

	// Until no rank can move. `dying` makes no call after its first `calls`.
	Job &go(int dying = -1, int calls = 0)
	{
		std::vector<int> order(size());

		inside.assign(size(), false);
		std::iota(order.begin(), order.end(), 0);
		for (bool moved = true; moved;) {
			std::shuffle(order.begin(), order.end(), random);
			moved = std::any_of(order.begin(), order.end(), [&](int rank) {
				if (rank == dying && !inside[rank] && calls-- <= 0)
					return false;
				return advance(rank);
			});
		}
		if (std::all_of(programs.begin(), programs.end(),
				[](auto &p) { return p.empty(); }))
			return job.finish();
		for (int rank = 0; rank < size(); rank++)
			if (programs[rank].empty())
				job.finalize(rank);
		if (dying >= 0)
			job.ends(dying, "status=11");
		return job.pass(5).recorder("job_ending");
	}

      private:
	bool can_leave(int rank, const Step &step)
	{
		if (step.kind == Step::ALLREDUCE)
			return arrived[step.tag] == size();
		if (step.kind == Step::SEND)
			return step.eager ||
			       begun.count({ Step::RECEIVE, rank, step.peer, step.tag });
		return begun.count({ Step::SEND, step.peer, rank, step.tag });
	}

	void enter(int rank, const Step &step)
	{
		bool sends = step.kind == Step::SEND;
		std::string site = format("site=%d", 10 + step.tag);

		arrived[step.tag] += step.kind == Step::ALLREDUCE;
		begun.insert({ step.kind, sends ? rank : step.peer, sends ? step.peer : rank,
			       step.tag });
		if (step.lost)
			job.lose(rank, 2);
		else if (step.kind == Step::ALLREDUCE)
			job.block(rank, collective("MPI_Allreduce", "op=" + step.op));
		else
			job.block(rank, sends ? send(step.peer, step.tag, site)
					      : recv(step.peer, step.tag, site));
	}

	bool advance(int rank)
	{
		if (programs[rank].empty() || (inside[rank] && !can_leave(rank, programs[rank][0])))
			return false;
		if (!inside[rank]) {
			enter(rank, programs[rank][0]);
		} else {
			if (!programs[rank][0].lost)
				job.leave(rank);
			programs[rank].pop_front();
		}
		inside[rank] = !inside[rank];
		return true;
	}

	std::mt19937 random;
	std::vector<std::deque<Step>> programs;
	std::vector<bool> inside;
	std::set<std::tuple<int, int, int, int>> begun;
	std::map<int, int> arrived;
	Job job;
};

} // namespace

TEST(RandomPrograms, SafeOnesAreHealthy)
{
	for (unsigned seed = 0; seed < SEEDS; seed++)
		ASSERT_EQ(Traffic(seed).go().says(), "healthy") << "seed " << seed;
}

TEST(RandomPrograms, StayHealthyWhenEventsAreLost)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		Traffic run(seed);

		for (int i = 0; i < 8; i++)
			run.pick(run.below(2)).second->lost = true;
		ASSERT_EQ(run.go().says(), "healthy") << "seed " << seed;
	}
}

TEST(RandomPrograms, AWrongTagIsFound)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		Traffic run(seed);
		auto [rank, step] = run.pick(run.below(2));
		auto ends = std::minmax({ rank, step->peer });

		step->tag += 1000;
		ASSERT_EQ(run.go().says(),
			  format("hung: unmatched-message/tag %d,%d", ends.first, ends.second))
			<< "seed " << seed;
	}
}

TEST(RandomPrograms, AWrongReductionIsFound)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		Traffic run(seed);
		auto [rank, step] = run.pick(Step::ALLREDUCE);

		step->op = "MPI_MAX";
		ASSERT_EQ(run.go().says(), format("failed: collective-mismatch/reduction %d", rank))
			<< "seed " << seed;
	}
}

TEST(RandomPrograms, ACrashIsTheOnlyFinding)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		Traffic run(seed);
		int rank = run.below(run.size());

		ASSERT_EQ(run.go(rank, run.below(5)).says(),
			  format("hung: rank-died/signal %d", rank))
			<< "seed " << seed;
	}
}

// A trace is input, and may hold anything. This test is at its best under the sanitizers.
TEST(RandomEvents, AlwaysGetAVerdict)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		Job job(3, seed % 4 != 0);
		unsigned state = seed;

		for (int i = 0; i < 600; i++)
			vs_script_noise(job.script(), job.pass(i % 100 ? 0.001 : 2).now(), &state);
		ASSERT_EQ(job.verdict()["schema"].num(), 1) << "seed " << seed;
	}
}
