/* What the recorder reads of its command and of a remote rank's environment. A word to a line. */
#include "record/job/command.c"
#include "record/job/environment.c"
#include "record/support.c"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size), *words[16], quoted[64] = "";
	struct vs_record_options options;
	int ranks;

	if (vs_read_join(&options, text))
		VS_HOLDS(*options.output == '/' && options.output > text);
	vs_fuzz_lines(text, words, VS_COUNT(words));
	ranks = vs_count_local_ranks(words);
	VS_HOLDS(ranks == -1 || ranks > 0);
	vs_quote_command(quoted, sizeof(quoted), words, true);
	VS_HOLDS(strlen(quoted) < sizeof(quoted));
	free(text);
	return 0;
}
