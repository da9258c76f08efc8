// For tests that work the page in a browser, through `browse`.
#ifndef VS_TESTS_REPORT_PAGE_HPP
#define VS_TESTS_REPORT_PAGE_HPP

#include "tests/cluster/expect.hpp"

#include <functional>

using Steps = std::vector<std::string>;

// The text of the element, if all of it is on the screen.
inline std::string visible(const std::string &selector)
{
	return "ask (node => node.getBoundingClientRect().top >= 0 && "
	       "node.getBoundingClientRect().bottom <= innerHeight && "
	       "node.getBoundingClientRect().right <= innerWidth ? node.innerText : '')"
	       "(document.querySelector('" +
	       selector + "'))";
}

inline std::string text_of(const std::string &selector)
{
	return "ask [...document.querySelectorAll('" + selector +
	       "')].map(node => node.innerText).join('|')";
}

inline std::string count_of(const std::string &selector)
{
	return "ask document.querySelectorAll('" + selector + "').length";
}

inline testing::AssertionResult says(const vs::Json &answer, const std::string &part)
{
	if (vs::contains(answer.str(), part))
		return testing::AssertionSuccess();
	return testing::AssertionFailure() << "no '" << part << "' in " << answer;
}

// Steps with what each question should be answered, so that many checks share a browser.
class Visit
{
      public:
	void act(const Steps &more)
	{
		steps.insert(steps.end(), more.begin(), more.end());
	}

	void expect_json(const std::string &why, const std::string &question,
			 const std::string &json)
	{
		steps.push_back(question);
		checks.emplace_back(
			[=](const vs::Json &answer) { EXPECT_EQ(answer.dump(), json) << why; });
	}

	void expect_true(const std::string &why, const std::string &expression)
	{
		expect_json(why, "ask " + expression, "true");
	}

	// The expression lists what is wrong.
	void expect_none(const std::string &why, const std::string &expression)
	{
		expect_json(why, "ask (" + expression + ").slice(0, 5)", "[]");
	}

	void expect_text(const std::string &question, const std::string &part)
	{
		steps.push_back(question);
		checks.emplace_back([=](const vs::Json &answer) {
			EXPECT_TRUE(says(answer, part)) << question;
		});
	}

	// Its own answers are the last.
	void judge(const std::vector<vs::Json> &answers) const
	{
		ASSERT_GE(answers.size(), checks.size());
		for (size_t i = 0; i < checks.size(); i++)
			checks[i](answers[answers.size() - checks.size() + i]);
	}

	Steps steps;

      private:
	std::vector<std::function<void(const vs::Json &)>> checks;
};

class Page : public testing::Test
{
      protected:
	void SetUp() override
	{
		VS_SKIP_IF(vs::missing_program("chromedriver"));
	}

	// Of the trace `t`.
	std::vector<vs::Json> browse(const Steps &steps)
	{
		std::string line = "HOME=$PWD " + vs::source("tests/report/browse") + " page.html";

		dir.must("verbscope report -o page.html t", LIMIT_S);
		for (const std::string &step : steps)
			line += " " + vs::quote(step);
		return vs::Json::parse(dir.must(line, LIMIT_S).out).items();
	}

	// The visit comes after the steps, whose answers it returns first.
	std::vector<vs::Json> browse(Steps steps, const Visit &visit)
	{
		steps.insert(steps.end(), visit.steps.begin(), visit.steps.end());

		auto answers = browse(steps);

		visit.judge(answers);
		return answers;
	}

	static constexpr int LIMIT_S = 400;
	vs::Scratch dir;
};

// Checks that hold for any page.
void expect_all_within_the_width(Visit &visit);
void expect_it_to_print_whole(Visit &visit); // it must come last
void expect_no_raw_fields(Visit &visit);

#endif
