/* From the traces on a command line to their verdict, by all their events or by the latest. */
#ifndef VS_CLI_JUDGING_H
#define VS_CLI_JUDGING_H

#include "analyzers/core/verdict.h"
#include "replay/reading.h"

/* Both say why if they return NULL. Else the caller frees the verdict, and closes the arguments. */
struct vs_verdict *vs_judge(struct vs_reading *reading, int argc, char **argv);
/* Reads further back while the verdict lacks something, and that is likely to take under `most_ns`.
 */
struct vs_verdict *vs_judge_quickly(struct vs_reading *reading, int argc, char **argv,
				    uint64_t most_ns);

#endif
