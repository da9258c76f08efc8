/* What the recorder needs to know of a launcher's command line. */
#ifndef VS_RECORD_JOB_COMMAND_H
#define VS_RECORD_JOB_COMMAND_H

#include <stdbool.h>
#include <stdio.h>

/* How many ranks it will surely start on this host; or -1. */
int vs_count_local_ranks(char **command);

/* Open MPI hands a variable to other hosts only when told to. For the process about to exec. */
char **vs_forward_variables(char **command, const char *const *variables);

/* As one would type them into a shell. */
void vs_write_words(FILE *line, char *const *words);
/* The same, cut to `size`. `text` starts out zeroed. */
void vs_quote_command(char *text, size_t size, char **command, bool with_arguments);

#endif
