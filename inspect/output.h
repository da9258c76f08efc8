/* What the commands that read a trace share: complaining, and printing its text safely. */
#ifndef VS_INSPECT_OUTPUT_H
#define VS_INSPECT_OUTPUT_H

#include "replay/model/job.h"

#include <jansson.h>

/* Of all commands but `record`, whose status is the job's. */
enum { VS_EXIT_OK = 0, VS_EXIT_FINDING = 1, VS_EXIT_TROUBLE = 2 };

/* Prints one line on standard error, and returns VS_EXIT_TROUBLE. */
VS_PRINTF(1) int vs_trouble(const char *format, ...);
/* For getopt_long()'s ':' and '?'. */
int vs_bad_option(int option, char **argv);
/* A time in a trace, or VS_NEVER for "end". Returns 0, or trouble. */
int vs_read_time(const char *option, const char *text, int64_t *time);

/* One line on standard output, made safe for a terminal and without trailing spaces. */
VS_PRINTF(1) void vs_print_line(const char *format, ...);
/* The same, broken at spaces to fit. `used` columns are filled already; later lines are indented.
 */
#define VS_COLUMNS 100
VS_PRINTF(3) void vs_print_wrapped(size_t used, int indent, const char *format, ...);
/* As ANSI numbers them. */
enum vs_colour { VS_RED = 31, VS_GREEN = 32, VS_YELLOW = 33, VS_DEFAULT_COLOUR = 39 };
/* Begins a line with words of our own; in bold colour on a terminal, unless NO_COLOR is set. */
void vs_print_title(enum vs_colour colour, const char *title);
void vs_never_colour(void);
/* JSON's null for NULL. Bytes that are not printable UTF-8 become \xNN. */
json_t *vs_json_text(const char *text);
/* Adds `site`, and whichever of `through` and `function` it has. Returns the object. */
json_t *vs_add_site(json_t *object, struct vs_site site);
json_t *vs_json_rank(const struct vs_process *process);
/* Takes over the document. */
void vs_print_json(json_t *document);
/* Returns `status`, or trouble if standard output could not be written. */
int vs_flush_output(int status);
/* Returns the status to exit with. */
int vs_print_help(const char *text);

/*
 * Runs a command that would leave temporary files behind if SIGPIPE ended it. Once the reader of
 * its output has gone, writes fail and it complains of nothing; the signal comes when it returns.
 */
int vs_outlast_reader(int (*command)(int argc, char **argv), int argc, char **argv);
/* Looks without writing, for a command whose children share its output. */
bool vs_reader_has_gone(void);

#endif
