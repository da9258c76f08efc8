/* The options of `verbscope replay`. The input has a line for each word. */
#include "cli/replay.c"
#include "tests/fuzz/fuzz.h"

static bool is_time(int64_t time)
{
	return time == VS_NEVER || (uint64_t)time <= VS_TIME_MASK;
}

static void check(const struct options *options)
{
	VS_EACH(range, options->ranks) {
		VS_HOLDS(0 <= range->first && range->first <= range->last);
		VS_HOLDS(range->last <= INT_MAX);
		VS_HOLDS(wants_rank(options, &(struct vs_process){ .rank = (int)range->last }));
	}
	VS_HOLDS(options->qpn >= -1 && options->qpn <= MAX_QPN);
	VS_HOLDS(is_time(options->from) && is_time(options->to) && options->from <= options->to);
	VS_HOLDS(options->at == -1 || (is_time(options->at) && !options->from));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .qpn = -1, .to = VS_NEVER, .at = -1 };
	char *text = vs_fuzz_text(data, size), *words[32] = { "replay" };
	int count = 1 + vs_fuzz_lines(text, words + 1, VS_COUNT(words) - 1);

	optind = 0;
	if (!read_options(&options, count, words))
		check(&options);
	free(options.ranks.at);
	free(options.peers.at);
	free(text);
	return 0;
}
