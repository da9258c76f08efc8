// Setting hosts' clocks by their messages.
#include <cmath>
#include <gtest/gtest.h>
#include <random>

extern "C" {
#include "replay/clock/clocks.h"
}

struct Message {
	int from, to;
	int64_t sent, received; // as the two clocks read
};

class Clocks : public testing::Test
{
      protected:
	void TearDown() override
	{
		vs_clocks_clear(&clocks);
	}

	void set(int hosts, const std::vector<Message> &messages)
	{
		for (int i = 0; i < hosts; i++)
			all.push_back(vs_add_clock(&clocks, 0));
		for (const Message &message : messages)
			vs_note_cause(&clocks, all[message.from], message.sent, all[message.to],
				      message.received);
		vs_set_clocks(&clocks);
	}

	int64_t lag(const Message &message) const
	{
		return vs_clock_time(all[message.to], message.received) -
		       vs_clock_time(all[message.from], message.sent);
	}

	// Over a day, with latencies from 2 us up.
	std::vector<Message> chat(int hosts, const std::function<double(int, double)> &reading)
	{
		std::exponential_distribution<double> delay(1e-4);
		std::vector<Message> messages;

		for (int i = 0; i < 5000; i++) {
			int from = (int)(random() % hosts), to = (int)(random() % hosts);
			double time = i * 17e9;

			messages.push_back({ from, to, (int64_t)reading(from, time),
					     (int64_t)reading(to, time + 2000 + delay(random)) });
		}
		return messages;
	}

	vs_clocks clocks{};
	std::vector<vs_clock *> all;
	std::mt19937 random{ 1 }; // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
};

TEST_F(Clocks, OffsetsAndDriftsAreFoundWithinTheirUncertainty)
{
	auto reading = [](int host, double time) {
		return time * (1 + (host - 2) * 20e-6) + host * 5e9;
	};
	std::vector<Message> messages = chat(5, reading);

	set(5, messages);
	for (const Message &message : messages)
		ASSERT_GT(lag(message), 0);
	for (int host = 1; host < 5; host++) {
		EXPECT_LT(all[host]->uncertainty, 5000);
		EXPECT_NEAR((all[0]->drift - all[host]->drift) * 1e6, host * 20, 0.01);
		EXPECT_LE(std::abs(lag({ 0, host, (int64_t)reading(0, 4e13),
					 (int64_t)reading(host, 4e13) })),
			  vs_leeway(all[0], all[host]));
	}
}

TEST_F(Clocks, OneThatWasSteeredShowsInTheUncertainty)
{
	std::vector<Message> messages = chat(
		2, [](int host, double time) { return time + host * 1e6 * std::sin(time / 1e13); });

	set(2, messages);
	for (const Message &message : messages)
		ASSERT_GT(lag(message), -vs_leeway(all[0], all[1]));
	EXPECT_GT(vs_leeway(all[0], all[1]), 500000);
	EXPECT_LT(vs_leeway(all[0], all[1]), 10000000);
}

TEST_F(Clocks, MessagesOneWayGiveAnOrderButNoBound)
{
	const Message early = { 0, 1, 9000000000, 4000000000 };

	set(3, { early });
	EXPECT_GT(lag(early), 0);
	EXPECT_EQ(vs_leeway(all[0], all[1]), VS_UNBOUNDED);
	EXPECT_EQ(vs_clock_time(all[2], 7), 7);
}
