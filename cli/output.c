#include "cli/output.h"

#include "cli/commands.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

int vs_trouble(const char *format, ...)
{
	struct vs_pool pool = { 0 };
	va_list arguments;

	va_start(arguments, format);
	fprintf(stderr, "verbscope: %s\n", vs_printable(&pool, vs_vtext(&pool, format, arguments)));
	va_end(arguments);
	vs_pool_clear(&pool);
	return VS_EXIT_TROUBLE;
}

int vs_bad_option(int option, char **argv)
{
	char letter[] = { '-', (char)optopt, '\0' };
	const char *word = argv[optind - 1];

	if (option == ':')
		return vs_trouble("%s needs a value", word);
	return vs_trouble("%s has no option %s; see 'verbscope %s --help'", argv[0],
			  optopt && strncmp(word, "--", 2) != 0 ? letter : word, argv[0]);
}

void vs_print_line(const char *format, ...)
{
	struct vs_pool pool = { 0 };
	va_list arguments;
	const char *line;
	size_t length;

	va_start(arguments, format);
	line = vs_printable(&pool, vs_vtext(&pool, format, arguments));
	va_end(arguments);
	for (length = strlen(line); length && line[length - 1] == ' ';)
		length--;
	fwrite(line, 1, length, stdout);
	putchar('\n');
	vs_pool_clear(&pool);
}

json_t *vs_json_text(const char *text)
{
	struct vs_pool pool = { 0 };
	json_t *value = text ? json_string(vs_printable(&pool, text)) : json_null();

	vs_pool_clear(&pool);
	return value;
}

json_t *vs_json_rank(const struct vs_process *process)
{
	return process->rank < 0 ? json_null() : json_integer(process->rank);
}

int vs_flush_output(int status)
{
	if (fflush(stdout) || ferror(stdout))
		return vs_trouble("cannot write the output: %s", strerror(errno));
	return status;
}
