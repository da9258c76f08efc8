// Random verbs jobs on the software device. The environment can ask for more:
//
//	VERBSCOPE_SEEDS=1000	how many seeds
//	VERBSCOPE_FIRST_SEED=1	the first of them
#include "tests/harness/harness.hpp"

#include <sstream>
#include <utility>

extern "C" {
#include "tests/random/thinned.h"
}

namespace
{

// Ranks sleep while they wait, so several jobs share the cores well.
constexpr int AT_ONCE = 6;

struct Trial {
	std::string name, arguments, expected;
};

struct Said {
	std::string cause; // as the plan words it
	bool is_proven;
	size_t findings;
};

std::vector<std::string> lines_of(const std::string &text)
{
	std::istringstream stream(text);
	std::vector<std::string> lines;

	for (std::string line; std::getline(stream, line);)
		lines.push_back(line);
	return lines;
}

Said said_by(const vs::Json &verdict)
{
	if (!verdict["findings"].size())
		return { verdict["outcome"].str(), false, 0 };

	vs::Json root = verdict["findings"].at(0);
	std::string cause = root["kind"].str();
	const char *separator = " ";

	if (!root["reason"].is_null())
		cause += "/" + root["reason"].str();
	for (long long rank : root["ranks"].nums())
		cause += std::exchange(separator, ",") + std::to_string(rank);
	return { cause, root["confidence"].str() == "proven", verdict["findings"].size() };
}

unsigned setting(const char *name, unsigned usual)
{
	return getenv(name) ? (unsigned)std::stoul(getenv(name)) : usual;
}

class RandomJobs : public testing::Test
{
      protected:
	void add(const std::string &arguments)
	{
		std::vector<std::string> plan =
			lines_of(dir.must("random-job --plan " + arguments).out);
		std::string name = "t" + std::to_string(trials.size());
		std::string limits =
			plan.at(1) == "healthy" ? "--timeout 100" : "--stall-timeout 2 --timeout 7";

		trials.push_back({ name, arguments, plan.at(1) });
		script += "verbscope record -o " + name + " --soft " + plan.at(2) + " " + limits +
			  " -- " + vs::source("tests/cases/launch") + " " + plan.at(0) +
			  " random-job " + arguments + " >" + name + ".log 2>&1; true\n";
	}

	void record()
	{
		dir.write("jobs", script);
		dir.must("ulimit -c 0; xargs -d '\\n' -n 1 -P " + std::to_string(AT_ONCE) +
				 " sh -c <jobs",
			 vs::LIMIT_S + 2 * (int)trials.size());
	}

	Said thinned(const Trial &trial)
	{
		std::unique_ptr<char, decltype(&free)> text(
			vs_diagnose_thinned(dir.path(trial.name).c_str(),
					    (unsigned)(&trial - trials.data())),
			free);

		return said_by(vs::Json::parse(text ? text.get() : ""));
	}

	// Returns whether the whole trace got the right verdict.
	bool judge(const Trial &trial)
	{
		Said whole = said_by(dir.diagnose(trial.name)), part = thinned(trial);
		bool is_right = whole.cause == trial.expected && whole.findings <= 1;
		std::string story = trial.name + ", random-job " + trial.arguments + ": expected " +
				    trial.expected + ", got ";

		if (!is_right)
			printf("%s%s, in %zu findings\n", story.c_str(), whole.cause.c_str(),
			       whole.findings);
		EXPECT_FALSE(whole.is_proven && whole.cause != trial.expected)
			<< story << whole.cause;
		EXPECT_FALSE(part.is_proven && part.cause != trial.expected)
			<< story << part.cause << " with events lost";
		if (trial.expected == "healthy") {
			EXPECT_EQ(whole.cause, "healthy") << story;
			EXPECT_EQ(part.cause, "healthy") << story << "that with events lost";
		} else {
			faulty++;
			proven += whole.is_proven;
			right_with_loss += part.cause == trial.expected;
			proven_with_loss += part.is_proven;
		}
		return is_right;
	}

	// Returns how many were wrong.
	int judge_all()
	{
		int wrong = 0;

		for (const Trial &trial : trials)
			wrong += !judge(trial);
		printf("%zu jobs, %d with a fault: %d wrong, %d proven. With events lost: %d "
		       "faults "
		       "right, %d proven\n",
		       trials.size(), faulty, wrong, proven, right_with_loss, proven_with_loss);
		return wrong;
	}

	vs::Scratch dir;
	std::vector<Trial> trials;
	std::string script;
	int faulty = 0, proven = 0, right_with_loss = 0, proven_with_loss = 0;
};

} // namespace

TEST_F(RandomJobs, EachFaultIsNamed)
{
	unsigned seed = setting("VERBSCOPE_FIRST_SEED", 1);

	for (const std::string &fault : lines_of(dir.must("random-job --faults").out))
		add(std::to_string(seed++) + " " + fault);
	record();
	EXPECT_EQ(judge_all(), 0);
}

TEST_F(RandomJobs, AreJudgedRightly)
{
	unsigned first = setting("VERBSCOPE_FIRST_SEED", 1), count = setting("VERBSCOPE_SEEDS", 36);

	for (unsigned seed = first; seed < first + count; seed++)
		add(std::to_string(seed));
	record();

	int wrong = judge_all();

	EXPECT_LE(wrong * 100, faulty);
}

// Each waits for a send that was refused, while a message lies on its other CQ.
TEST_F(RandomJobs, ARefusedSendIsNotAWrongCq)
{
	add("1323");
	add("1817");
	record();
	EXPECT_EQ(judge_all(), 0);
}
