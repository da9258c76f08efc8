/* The command line of verbscope-mpirun. The input has a line for each word. Nothing is run. */
#include "base/memory.h"
#include "tests/fuzz/fuzz.h"

#include <infiniband/verbs.h>
#include <setjmp.h>

static jmp_buf quit;

#ifndef VS_PRIVATE_DIR
#define VS_PRIVATE_DIR ""
#endif
#define exit(status) longjmp(quit, 1)
/* Unused, so that what only it calls need not be linked. */
#define main(...) static __attribute__((unused)) mpirun(__VA_ARGS__)
#include "transport/tools/mpirun.c"

void vs_quit(int status, const char *format, ...)
{
	VS_HOLDS(status == VS_REFUSED);
	longjmp(quit, 1);
}

enum vs_abi vs_check_command(char *const *words, int count, const char *folder, bool is_trusted)
{
	VS_HOLDS(count > 0 && words[count - 1]);
	return (enum vs_abi)(count % 3);
}

/* A gap would cut the command short. */
static void check_and_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		VS_HOLDS(words->at[i]);
	VS_HOLDS(!words->at || !words->at[words->count]);
	free(words->at);
}

static void read_line(char **words, size_t count)
{
	if (setjmp(quit))
		return;
	read_commands(words);
	VS_HOLDS(request.hydra.count && !request.trace == !request.has[TRACE]);
	VS_HOLDS(request.hydra.count + request.record.count + request.device.count <= count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = vs_fuzz_text(data, size), *lines[32];
	size_t count = (size_t)vs_fuzz_lines(text, lines, VS_COUNT(lines));
	/* A copy has no room after its NULL, where a read would go unnoticed. */
	char **words = vs_copy(lines, count + 1, sizeof(*lines));

	request = (struct request){ 0 };
	read_line(words, count);
	check_and_free(&request.hydra);
	check_and_free(&request.record);
	check_and_free(&request.device);
	free(words);
	free(text);
	return 0;
}
