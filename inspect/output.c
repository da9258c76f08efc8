#include "inspect/output.h"

#include "base/values.h"
#include "inspect/progress.h"

#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t reader_has_gone;

int vs_trouble(const char *format, ...)
{
	struct vs_pool pool = { 0 };
	va_list arguments;

	if (reader_has_gone)
		return VS_EXIT_TROUBLE;
	vs_end_progress();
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

int vs_read_time(const char *option, const char *text, int64_t *time)
{
	uint64_t ns;

	if (!strcasecmp(text, "end")) {
		*time = VS_NEVER;
		return 0;
	}
	if (vs_parse_duration(text, &ns) || ns > VS_TIME_MASK)
		return vs_trouble("%s takes a time such as 1.5, 250ms or end, not '%s'", option,
				  text);
	*time = (int64_t)ns;
	return 0;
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
	vs_make_way_for_output();
	fwrite(line, 1, length, stdout);
	putchar('\n');
	vs_pool_clear(&pool);
}

/* How many bytes of the text go on a line with so many columns. A longer word is broken. */
static size_t fitting(const char *text, size_t columns)
{
	size_t end = 0, start = strspn(text, " "), space = 0;

	for (size_t used = 0; text[end] && used < columns; used++) {
		do
			end++;
		while ((text[end] & 0xc0) == 0x80);
		if (end > start && (!text[end] || text[end] == ' '))
			space = end;
	}
	return space ?: end;
}

void vs_print_wrapped(size_t used, int indent, const char *format, ...)
{
	struct vs_pool pool = { 0 };
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = vs_printable(&pool, vs_vtext(&pool, format, arguments));
	va_end(arguments);
	for (int margin = 0; *text; margin = indent, used = (size_t)indent) {
		size_t length = fitting(text, VS_COLUMNS - used);

		vs_print_line("%*s%.*s", margin, "", (int)length, text);
		text += length + strspn(text + length, " ");
	}
	vs_pool_clear(&pool);
}

static bool is_plain;

void vs_never_colour(void)
{
	is_plain = true;
}

void vs_print_title(enum vs_colour colour, const char *title)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	vs_make_way_for_output();
	if (!is_plain && isatty(STDOUT_FILENO) && !(refusal && *refusal) && terminal &&
	    strcmp(terminal, "dumb") != 0)
		printf("\033[1;%dm%s\033[0m", (int)colour, title);
	else
		fputs(title, stdout);
}

json_t *vs_json_text(const char *text)
{
	struct vs_pool pool = { 0 };
	json_t *value = text ? json_string(vs_printable(&pool, text)) : json_null();

	vs_pool_clear(&pool);
	return value;
}

void vs_print_json(json_t *document)
{
	vs_end_progress();
	json_dumpf(document, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(document);
}

json_t *vs_add_site(json_t *object, struct vs_site site)
{
	json_object_set_new(object, "site", vs_json_text(site.source));
	if (site.through)
		json_object_set_new(object, "through", vs_json_text(site.through));
	if (site.function)
		json_object_set_new(object, "function", vs_json_text(site.function));
	return object;
}

json_t *vs_json_rank(const struct vs_process *process)
{
	return process->rank < 0 ? json_null() : json_integer(process->rank);
}

int vs_flush_output(int status)
{
	static bool is_reported;
	/* An earlier write may have failed, and its errno be gone. */
	int error = fflush(stdout) ? errno : ferror(stdout) ? EIO : 0;

	if (!error)
		return status;
	if (!is_reported && error != EPIPE)
		vs_trouble("cannot write the output: %s", strerror(error));
	is_reported = true;
	return VS_EXIT_TROUBLE;
}

int vs_print_help(const char *text)
{
	fputs(text, stdout);
	return vs_flush_output(VS_EXIT_OK);
}

bool vs_reader_has_gone(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	if (poll(&output, 1, 0) > 0 && !(output.revents & POLLNVAL))
		reader_has_gone = true;
	return reader_has_gone;
}

/* The pipe that broke may be another. */
static void look_for_reader(int signal)
{
	int error = errno;

	vs_reader_has_gone();
	errno = error;
}

int vs_outlast_reader(int (*command)(int argc, char **argv), int argc, char **argv)
{
	const struct sigaction look = { .sa_handler = look_for_reader, .sa_flags = SA_RESTART };
	struct sigaction before;
	int status;

	sigaction(SIGPIPE, &look, &before);
	status = command(argc, argv);
	fflush(stdout);
	sigaction(SIGPIPE, &before, NULL);
	if (reader_has_gone)
		raise(SIGPIPE);
	return status;
}
