/* What the commands that read a trace share: complaining, and printing its text safely. */
#ifndef VS_CLI_OUTPUT_H
#define VS_CLI_OUTPUT_H

#include "replay/job.h"

#include <jansson.h>

/* Prints one line on standard error, and returns VS_EXIT_TROUBLE. */
VS_PRINTF(1) int vs_trouble(const char *format, ...);
/* For getopt_long()'s ':' and '?'. */
int vs_bad_option(int option, char **argv);

/* One line on standard output, made safe for a terminal and without trailing spaces. */
VS_PRINTF(1) void vs_print_line(const char *format, ...);
/* JSON's null for NULL. Bytes that are not printable UTF-8 become \xNN. */
json_t *vs_json_text(const char *text);
json_t *vs_json_rank(const struct vs_process *process);
/* Returns `status`, or trouble if standard output could not be written. */
int vs_flush_output(int status);

#endif
