/* What `record` adds to a finished part, so that it gives source lines on any machine. */
#ifndef VS_CLI_LINES_H
#define VS_CLI_LINES_H

/* Does what it can in a short time, and is silent: the trace is whole in any case. */
void vs_add_lines(const char *part);

#endif
