/* The environment under which a program is traced, on this host and on others. */
#ifndef VS_RECORD_JOB_ENVIRONMENT_H
#define VS_RECORD_JOB_ENVIRONMENT_H

#include "record/output.h"
#include "record/record.h"

/* The folder of private programs. Says what fails, and returns 0 or a negative errno. */
int vs_find_programs(char programs[PATH_MAX]);

void vs_set_job_environment(const struct vs_output *output, const char *scratch,
			    const struct vs_record_options *options);
/* All that it may set, up to a NULL. */
extern const char *const vs_job_variables[];

/* Reads what the job's environment has for `record --join`. False if that is not what it is. */
bool vs_read_join(struct vs_record_options *options, const char *text);

#endif
