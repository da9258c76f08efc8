/* The traces on a command line. */
#ifndef VS_CLI_INPUT_H
#define VS_CLI_INPUT_H

#include "replay/reading.h"

/* Opens what follows the options as one trace. False, having said why. */
bool vs_open_arguments(struct vs_reading *reading, int argc, char **argv);

/* Ends the reading. Returns `status`, unless the trace went past a limit; then it says so. */
int vs_close_arguments(struct vs_reading *reading, int status);

#endif
