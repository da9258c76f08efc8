/* A host's recorder, from its start to its last word. */
#ifndef VS_RECORD_HOST_H
#define VS_RECORD_HOST_H

#include "record/output.h"
#include "record/record.h"

/* As the command's parent. `output` is NULL if it is not claimed. Returns the status to exit with.
 */
int vs_record_around(const struct vs_record_options *options, const struct vs_output *output);

/* As vs_elect_recorder(). A `scratch` that is not "" is the one that a new recorder must use. */
int vs_reach_recorder(const struct vs_record_options *options, const struct vs_output *output,
		      int rank, char scratch[PATH_MAX]);

#endif
