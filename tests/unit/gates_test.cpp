// What must not change a verdict: the order of the analyzers, another failure, or sound company.
#include "tests/unit/failures.hpp"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <utility>

using namespace vs;

namespace
{

struct Padding {
	bool barriers = false, survived_error = false;
	int bystanders = 0;
};

// Failures on disjoint ranks of one job. The seed chooses the ranks, and the pauses between them.
class Staged
{
      public:
	Staged(const std::vector<Failure> &staged, const Padding &padding, unsigned seed)
	    : job(count_ranks(staged) + padding.bystanders, "IBV_QPT_RC", "", Verbs::BESIDE_MPI),
	      padding(padding), dice(seed), ranks(count_ranks(staged) + padding.bystanders)
	{
		std::vector<std::vector<int>> teams;

		std::iota(ranks.begin(), ranks.end(), 0);
		std::shuffle(ranks.begin(), ranks.end(), dice);
		auto next = ranks.begin();
		for (const Failure &failure : staged) {
			teams.emplace_back(next, next + failure.ranks);
			next += failure.ranks;
		}
		teams.emplace_back(next, ranks.end());
		job.split(TEAM, teams);
		if (padding.survived_error)
			survive_an_error(ranks[dice() % ranks.size()]);
		if (padding.barriers)
			job.all(collective("MPI_Barrier"));
		for (size_t i = 0; i < staged.size(); i++)
			stage(staged[i], teams[i], 10 * (int)(i + 1));
		stand_by(teams.back());
		job.time_out();
	}

	Verbs job;
	std::vector<std::string> expected; // for each failure

	std::vector<std::string> findings()
	{
		std::vector<std::string> all;

		for (const Json &finding : job.verdict()["findings"].items())
			all.push_back(named(finding));
		return all;
	}

      private:
	static int count_ranks(const std::vector<Failure> &staged)
	{
		return std::accumulate(staged.begin(), staged.end(), 0,
				       [](int sum, const Failure &one) { return sum + one.ranks; });
	}

	void stage(const Failure &failure, const std::vector<int> &team, int sites)
	{
		static const double PAUSES[] = { 0, 0.001, 0.3, 2, 60 };
		std::set<int> blamed;
		std::string text = failure.finding;
		char separator = ' ';

		job.pass(PAUSES[dice() % std::size(PAUSES)]);
		failure.stage({ job, team, [this](int rank) { go_on(rank); }, sites });
		for (int rank : failure.blamed)
			blamed.insert(team[rank]);
		for (int rank : blamed)
			text += std::exchange(separator, ',') + std::to_string(rank);
		expected.push_back(text);
	}

	void go_on(int rank)
	{
		if (padding.barriers)
			job.block(rank, collective("MPI_Barrier"));
		else
			job.finalize(rank);
	}

	void survive_an_error(int rank)
	{
		if (dice() % 2) {
			job.block(rank, send(0, 0, "site=90 count=-5"));
			job.leave(rank, "error=MPI_ERR_COUNT");
		} else {
			job.on(rank,
			       format("mr_reg verb=ibv_reg_mr pd=3 length=8192 error=%d", EINVAL));
			job.on(rank, "mr_reg mr=7 verb=ibv_reg_mr pd=3 length=8192 lkey=1 rkey=1");
		}
		job.all(collective("MPI_Allreduce", "site=91"));
	}

	// They pass a message along, and go on.
	void stand_by(const std::vector<int> &team)
	{
		for (size_t i = 1; i < team.size(); i++) {
			job.call(team[i - 1], send(team[i], 7, "site=80"));
			job.call(team[i], recv(team[i - 1], 7, "site=81"));
		}
		for (int rank : team)
			go_on(rank);
	}

	Padding padding;
	std::mt19937 dice;
	std::vector<int> ranks;
};

// One kind twice may be one finding on the ranks of both, so this compares who is blamed for what.
std::set<std::string> blame_in(const std::vector<std::string> &findings)
{
	std::set<std::string> all;

	for (const std::string &finding : findings) {
		size_t space = finding.find(' ');
		std::istringstream ranks(finding.substr(space + 1));

		for (std::string rank; std::getline(ranks, rank, ',');)
			all.insert(finding.substr(0, space) + " " + rank);
	}
	return all;
}

constexpr unsigned SEEDS = 6;

} // namespace

TEST(Gate, AnyOrderOfAnalyzersGivesTheSameVerdict)
{
	unsigned seed = 0;

	for (const Failure &first : failures())
		for (const Failure &second : failures()) {
			seed++;
			Staged both({ first, second }, { seed % 2 == 0, seed % 3 == 0, 1 }, seed);

			for (unsigned order = 1; order <= 3; order++)
				ASSERT_EQ(both.job.verdict_in_order(3 * seed + order).dump(),
					  both.job.verdict().dump())
					<< "seed " << seed;
		}
}

TEST(Gate, TwoFailuresOnDisjointRanksGiveBothFindings)
{
	unsigned seed = 0;

	for (const Failure &first : failures())
		for (const Failure &second : failures())
			for (unsigned i = 0; i < SEEDS; i++) {
				Staged both({ first, second }, { i % 2 == 1 }, ++seed);

				EXPECT_EQ(blame_in(both.findings()), blame_in(both.expected))
					<< "seed " << seed << ": " << both.job.verdict();
			}
}

TEST(Gate, ABarrierASurvivedErrorOrBystandersLeaveTheRoot)
{
	unsigned seed = 0;

	for (const Failure &failure : failures())
		for (unsigned mix = 0; mix < 8 * SEEDS; mix++) {
			Padding padding = { (mix & 1) != 0, (mix & 2) != 0,
					    mix & 4 ? 1 + (int)mix / 8 : 0 };
			Staged padded({ failure }, padding, ++seed);
			std::vector<std::string> found = padded.findings();

			// The error that was survived may be listed after the root.
			if (padding.survived_error && found.size() == 2 &&
			    contains(found[1], "mpi-error/argument"))
				found.pop_back();
			EXPECT_EQ(found, padded.expected)
				<< "seed " << seed << ": " << padded.job.verdict();
		}
}
