// The man pages and the completion, against the help of whatever commands there are.
#include "tests/harness/harness.hpp"

#include <set>
#include <sstream>

using Words = std::set<std::string>;

static Words words_of(const std::string &text)
{
	std::istringstream stream(text);
	Words words;

	for (std::string word; stream >> word;)
		words.insert(word);
	return words;
}

class Help : public testing::Test
{
      protected:
	Words commands() const
	{
		return words_of(
			dir.must("verbscope --help | awk '/^  [a-z]+  / { print $1 }'").out);
	}

	// As they are typed. Each has a help of its own.
	Words programs() const
	{
		Words all = { "verbscope", "verbscope-mpirun" };

		for (const std::string &command : commands())
			all.insert("verbscope " + command);
		for (const char *wrapper : { "mpicc", "mpicxx", "mpifort" })
			all.insert(std::string("verbscope-") + wrapper);
		for (auto each = all.begin(); each != all.end();)
			each = vs::contains(dir.run(*each + " --help").out, "sage: " + *each)
				       ? std::next(each)
				       : all.erase(each);
		return all;
	}

	// What Tab offers at the end of the line.
	Words offers(const std::string &line) const
	{
		std::string words = line.back() == ' ' ? line + "''" : line;

		return words_of(dir.must(". " + vs::source("packaging/completion.sh") +
					 "; COMP_WORDS=(" + words +
					 "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
					 "_verbscope; echo \"${COMPREPLY[@]}\"")
					.out);
	}

	vs::Scratch dir;
};

TEST_F(Help, IsTheSameHoweverItIsAskedFor)
{
	std::string top = dir.must("verbscope --help").out;

	for (const char *way : { "-h", "help", "help help" })
		EXPECT_EQ(dir.must(std::string("verbscope ") + way).out, top) << way;
	for (const std::string &command : commands()) {
		std::string help = dir.run("verbscope " + command + " --help").out;

		EXPECT_EQ(dir.run("verbscope help " + command).out, help) << command;
		EXPECT_EQ(dir.run("verbscope " + command + " -h").out, help) << command;
	}
}

TEST_F(Help, ManPagesHaveEveryWordOfIt)
{
	VS_SKIP_IF(vs::missing_program("man"));
	Words all = programs();

	ASSERT_TRUE(all.count("verbscope record") && all.count("verbscope-mpirun"));
	for (const std::string &program : all) {
		vs::Result page = dir.must("LC_ALL=C MANWIDTH=1000 man --warnings -M " +
					   vs::built("share/man") + " " + program);
		Words shown = words_of(page.out);

		EXPECT_EQ(page.err, "") << program;
		for (const std::string &word :
		     words_of(dir.must(program + " --help | sed -E '1s/^[Uu]sage://; "
						 "/^(Examples|Options):$/d'")
				      .out))
			EXPECT_TRUE(shown.count(word)) << program << " lacks " << word;
	}
}

TEST_F(Help, ManPagesPutEachPartInItsSection)
{
	VS_SKIP_IF(vs::missing_program("man"));
	auto section = [&](const std::string &title) {
		return dir
			.must("LC_ALL=C man -M " + vs::built("share/man") +
			      " verbscope-record | sed -n '/^" + title + "/,/^[A-Z]/p'")
			.out;
	};

	EXPECT_TRUE(vs::contains(section("NAME"), "verbscope-record - run a job traced"));
	EXPECT_TRUE(vs::contains(section("OPTIONS"), "--hang-timeout S\n"));
	EXPECT_TRUE(vs::contains(section("EXAMPLES"), " srun verbscope record -o t -- ./app\n"));
	EXPECT_TRUE(vs::contains(section("EXIT STATUS"), "124"));
}

TEST_F(Help, CompletionOffersEveryCommandAndOption)
{
	EXPECT_EQ(offers("verbscope "), commands());
	EXPECT_EQ(offers("verbscope help "), commands());
	for (const std::string &program : programs()) {
		Words offered = offers(program + " --");

		for (const std::string &option :
		     words_of(dir.run(program + " --help | grep -oP '^ +(-., )?\\K--[-a-z0-9]+'")
				      .out))
			EXPECT_TRUE(offered.count(option)) << program << " " << option;
	}
}

TEST_F(Help, CompletionOffersNoOptionThatIsRefused)
{
	for (const std::string &command : commands())
		for (const std::string &option : offers("verbscope " + command + " --"))
			EXPECT_FALSE(vs::contains(
				dir.run("verbscope " + command + " " + option + " --help").err,
				"has no option"))
				<< command << " " << option;
}

TEST_F(Help, CompletionKnowsWhereInTheLineItIs)
{
	EXPECT_EQ(offers("verbscope sn"), Words{ "snapshot" });
	EXPECT_EQ(offers("verbscope --v"), Words{ "--version" });
	EXPECT_EQ(offers("verbscope demo -o t re"),
		  (Words{ "recv-queue-overflow", "remote-access" }));
	EXPECT_EQ(offers("verbscope record -o t --fault cut : between = 0-1 --ha"),
		  Words{ "--hang-timeout" });
	EXPECT_EQ(offers("verbscope record --soft -o t -- verbscope-mpir"),
		  Words{ "verbscope-mpirun" });
	EXPECT_EQ(offers("verbscope-mpirun -n 2 --tr"), Words{ "--trace" });
	// Files, which bash offers by itself; and the job's own options.
	for (const char *line : { "verbscope demo -o ", "verbscope diagnose --json ",
				  "verbscope record -o t -- ls --", "verbscope nonsense --" })
		EXPECT_EQ(offers(line), Words{}) << line;
}

TEST_F(Help, CompletionOffersTheChoicesOfAValue)
{
	dir.write("tool", "#!/bin/sh\necho 'usage: tool convert --format one|two2 -o OUT TRACE'\n");
	dir.must("chmod +x tool");
	EXPECT_EQ(offers("./tool convert --format "), (Words{ "one", "two2" }));
	EXPECT_EQ(offers("./tool convert --format = t"), Words{ "two2" });
	EXPECT_EQ(offers("./tool convert --format one "), Words{});
}
