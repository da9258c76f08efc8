/* The traces on a command line. */
#ifndef VS_CLI_INPUT_H
#define VS_CLI_INPUT_H

#include "replay/reading.h"

/* Raises the limit on descriptors as far as any user may. Opening does so itself. */
void vs_allow_many_files(void);

/* Opens what follows the options as one trace. False, having said why. */
bool vs_open_arguments(struct vs_reading *reading, int argc, char **argv);

/* The same with only the last so many bytes of its traffic, or with 0 all. */
bool vs_open_recent(struct vs_reading *reading, int argc, char **argv, uint64_t bytes);

/* Ends the reading. Returns `status`, unless the trace went past a limit; then it says so. */
int vs_close_arguments(struct vs_reading *reading, int status);

#endif
