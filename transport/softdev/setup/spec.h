/* The text of a `--fault`: KIND[:KEY=VALUE,...]. */
#ifndef VS_SOFTDEV_SPEC_H
#define VS_SOFTDEV_SPEC_H

#include "transport/softdev/fabric.h"

/* On an error, says on stderr what is wrong and what would be right, and returns false. */
bool vs_read_fault(const char *spec, struct vs_fault *fault);

#endif
