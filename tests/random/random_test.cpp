// Random jobs on the software device, and with windows on MPICH. The environment can ask for more:
//
//	VERBSCOPE_SEEDS=1000	how many seeds; each makes one job of each program
//	VERBSCOPE_FIRST_SEED=1	the first of them
//	VERBSCOPE_TRACES=DIR	keeps the traces there, and judges those that it has without
// recording
#include "tests/unit/job.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <sstream>

extern "C" {
#include "tests/random/conditions.h"
}

namespace
{

// Ranks sleep while they wait, so several jobs share the cores well.
constexpr int AT_ONCE = 6;
const std::string VERBS = "random-job", MPI = "random-mpi-job", SURVIVED = "survived ";
// That of MPI with windows and files, on MPICH.
const std::string WINDOWS = "./random-window-job";

struct Trial {
	std::string name;
	std::vector<std::string> faults; // as the plan words them
	bool has_survived;		 // the last of them
};

std::vector<std::string> split(const std::string &text, const char *separator)
{
	std::regex between(separator);

	return { std::sregex_token_iterator(text.begin(), text.end(), between, -1), {} };
}

std::optional<vs::Json> finding_for(const vs::Json &verdict, const std::string &fault)
{
	for (const vs::Json &finding : verdict["findings"].items())
		if (vs::named(finding) == fault)
			return finding;
	return {};
}

std::string story(const Trial &trial, const vs::Json &verdict)
{
	std::string text = trial.name + ": expected";

	for (const std::string &fault : trial.faults)
		text += " [" + fault + "]";
	text += ", got " + verdict["outcome"].str();
	for (const vs::Json &finding : verdict["findings"].items())
		text += " [" + vs::named(finding) + " " + finding["confidence"].str() + "]";
	return text;
}

// What a finding of the whole trace cites; and from the first traffic that it cites, all on its
// ranks.
struct Survival {
	bool of_cited = true, of_all = true;
};

Survival survival(const vs::Json &finding, const vs::Json &traffic)
{
	std::set<std::pair<long long, long long>> cited;
	std::vector<long long> blamed = finding["ranks"].nums();
	std::set<long long> ranks(blamed.begin(), blamed.end());
	std::map<long long, bool> in_gap;
	bool has_begun = false;
	Survival kept;

	for (const vs::Json &item : finding["evidence"].items()) {
		cited.insert({ item["rank"].num(), item["time_ns"].num() });
		ranks.insert(item["rank"].num());
	}
	for (const vs::Json &item : traffic.items()) {
		std::vector<long long> event = item.nums();
		bool is_cited = cited.count({ event[0], event[1] });

		// Nothing tells when a lost event was, but that it came before its rank's next.
		kept.of_all &=
			!(has_begun && ranks.count(event[0]) && (event[2] || in_gap[event[0]]));
		has_begun |= is_cited;
		in_gap[event[0]] = event[2];
		kept.of_cited &= !(is_cited && event[2]);
	}
	kept.of_all &= kept.of_cited;
	return kept;
}

unsigned setting(const char *name, unsigned usual)
{
	return getenv(name) ? (unsigned)std::stoul(getenv(name)) : usual;
}

struct Share {
	int named = 0, of = 0;

	void add(bool counts, bool is_named)
	{
		of += counts;
		named += counts && is_named;
	}
};

class RandomJobs : public testing::Test
{
      protected:
	void add(const std::string &program, unsigned seed, const std::string &fault = "")
	{
		std::string arguments = " " + std::to_string(seed) + " " + fault;
		std::vector<std::string> plan =
			split(dir.must(program + " --plan" + arguments).out, "\n");
		Trial trial = { traces + "/" + program.substr(program.find('r')) + "-" +
					std::to_string(seed),
				split(std::regex_replace(plan.at(1),
							 std::regex(SURVIVED + "|healthy"), ""),
				      " \\+ "),
				vs::contains(plan.at(1), SURVIVED) };
		std::string launcher =
			program == MPI ? "verbscope-mpirun -n" : vs::source("tests/cases/launch");
		std::string command =
			program == WINDOWS
				? " -- " + mpich.run(std::stoi(plan.at(0)), program + arguments)
				: " --soft -- " + launcher + " " + plan.at(0) + " " + program +
					  arguments;

		if (plan.at(1) == "healthy")
			trial.faults.clear();
		trials.push_back(trial);
		if (!std::filesystem::exists(trial.name))
			script += "CASE_DIR=$(mktemp -d -p .) verbscope record -o " + trial.name +
				  " " + plan.at(2) + command + " >" + trial.name +
				  ".log 2>&1; true\n";
	}

	void build_window_job()
	{
		dir.must("cd " + vs::source("") + " && " + mpich.cc +
			 " -g -D_GNU_SOURCE -I. $(ls tests/random/*.c | grep -Ev "
			 "'/(job|conditions).c')"
			 " -libverbs -o " +
			 dir.path(WINDOWS));
		at_once = 1;
	}

	static vs::Json diagnose(const Trial &trial, unsigned loss_seed, unsigned order_seed)
	{
		std::unique_ptr<char, decltype(&free)> text(
			vs_diagnose_under(trial.name.c_str(), loss_seed, order_seed), free);

		return vs::Json::parse(text ? text.get() : "");
	}

	static void expect_no_false_proof(const Trial &trial, const vs::Json &verdict,
					  const char *how)
	{
		for (const vs::Json &finding : verdict["findings"].items())
			EXPECT_TRUE(finding["confidence"].str() != "proven" ||
				    std::count(trial.faults.begin(), trial.faults.end(),
					       vs::named(finding)))
				<< story(trial, verdict) << how;
		if (trial.faults.empty()) {
			EXPECT_EQ(verdict["outcome"].str(), "healthy")
				<< story(trial, verdict) << how;
			EXPECT_EQ(verdict["findings"].size(), 0) << story(trial, verdict) << how;
		}
	}

	void judge_fault(const Trial &trial, const std::string &fault, const vs::Json &verdict,
			 const vs::Json &lossy)
	{
		std::optional<vs::Json> found = finding_for(verdict, fault),
					still = finding_for(lossy, fault);
		Survival kept =
			found ? survival(*found, lossy["traffic"]) : Survival{ false, false };

		whole.add(true, found.has_value());
		proven += found && (*found)["confidence"].str() == "proven";
		with_loss.add(true, still.has_value());
		proven_with_loss += still && (*still)["confidence"].str() == "proven";
		cited.add(kept.of_cited, still.has_value());
		surviving.add(kept.of_all, still.has_value());
		if (kept.of_all && !still)
			printf("%s, with events lost and [%s] surviving\n",
			       story(trial, lossy).c_str(), fault.c_str());
	}

	void judge(const Trial &trial, unsigned seed)
	{
		vs::Json verdict = diagnose(trial, 0, 0), lossy = diagnose(trial, seed, 0);
		vs::Json findings = verdict["findings"];
		int named = whole.named;

		EXPECT_EQ(diagnose(trial, 0, seed).dump(), verdict.dump())
			<< trial.name << ", shuffled";
		expect_no_false_proof(trial, verdict, "");
		expect_no_false_proof(trial, lossy, ", with events lost");
		for (const std::string &fault : trial.faults)
			judge_fault(trial, fault, verdict, lossy);
		faulty += !trial.faults.empty();
		if (whole.named - named == (int)trial.faults.size() &&
		    findings.size() == trial.faults.size() &&
		    !(trial.has_survived && vs::named(findings.at(0)) == trial.faults.back() &&
		      verdict["outcome"].str() == "hung"))
			return;
		wrong++;
		printf("%s\n", story(trial, verdict).c_str());
	}

	void record_and_judge()
	{
		dir.write("jobs", script);
		dir.must("ulimit -c 0; xargs -r -d '\\n' -n 1 -P " + std::to_string(at_once) +
				 " sh -c <jobs",
			 vs::LIMIT_S + 12 * (int)trials.size() / at_once);
		for (const Trial &trial : trials)
			judge(trial,
			      (unsigned)std::hash<std::string>()(trial.name.substr(traces.size())) |
				      1);
		printf("%zu jobs, %d with faults: %d with a wrong, missing or further finding.\n"
		       "Whole: %d of %d faults named, %d proven.\n"
		       "With events lost: %d named, %d proven; %d of the %d whose cited events "
		       "survive; "
		       "%d of the %d whose evidence survives.\n",
		       trials.size(), faulty, wrong, whole.named, whole.of, proven, with_loss.named,
		       proven_with_loss, cited.named, cited.of, surviving.named, surviving.of);
	}

	vs::Mpi mpich{ "mpich" };
	vs::Scratch dir;
	int at_once = AT_ONCE;
	std::string traces = getenv("VERBSCOPE_TRACES") ?: dir.path("."), script;
	std::vector<Trial> trials;
	Share whole, with_loss, cited, surviving;
	int faulty = 0, wrong = 0, proven = 0, proven_with_loss = 0;
};

} // namespace

TEST_F(RandomJobs, EachFaultIsNamed)
{
	unsigned seed = setting("VERBSCOPE_FIRST_SEED", 1);

	for (const std::string &program : { VERBS, MPI })
		for (const std::string &fault : split(dir.must(program + " --faults").out, "\n"))
			add(program, seed++, fault);
	record_and_judge();
	EXPECT_EQ(wrong, 0);
}

TEST_F(RandomJobs, AreJudgedRightly)
{
	unsigned first = setting("VERBSCOPE_FIRST_SEED", 1), count = setting("VERBSCOPE_SEEDS", 20);

	for (unsigned seed = first; seed < first + count; seed++)
		for (const std::string &program : { VERBS, MPI })
			add(program, seed);
	record_and_judge();
	EXPECT_LE(wrong * 100, faulty);
	EXPECT_GE(surviving.named * 100, surviving.of * 99);
}

TEST_F(RandomJobs, EachFaultOfWindowsAndFilesIsNamed)
{
	VS_SKIP_IF(mpich.missing);
	unsigned seed = setting("VERBSCOPE_FIRST_SEED", 1);

	build_window_job();
	for (const std::string &fault : split(dir.must(WINDOWS + " --faults").out, "\n"))
		add(WINDOWS, seed++, fault);
	record_and_judge();
	EXPECT_EQ(wrong, 0);
}

TEST_F(RandomJobs, WithWindowsAreJudgedRightly)
{
	VS_SKIP_IF(mpich.missing);
	unsigned first = setting("VERBSCOPE_FIRST_SEED", 1), count = setting("VERBSCOPE_SEEDS", 8);

	build_window_job();
	for (unsigned seed = first; seed < first + count; seed++)
		add(WINDOWS, seed);
	record_and_judge();
	EXPECT_LE(wrong * 100, faulty);
	EXPECT_GE(surviving.named * 100, surviving.of * 99);
}

// Each waits for a send that was refused, while a message lies on its other CQ.
TEST_F(RandomJobs, ARefusedSendIsNotAWrongCq)
{
	add(VERBS, 1323, "post-rejected/inline-size");
	add(VERBS, 1817, "post-rejected/sge-count");
	record_and_judge();
	EXPECT_EQ(wrong, 0);
}
