/* The trace's folder: claiming it for a run, and a part of it for one recorder. */
#ifndef VS_RECORD_OUTPUT_H
#define VS_RECORD_OUTPUT_H

#include "base/environment.h"
#include "format/heartbeat.h"

struct vs_output {
	char trace[PATH_MAX], part[PATH_MAX]; /* absolute; `part` is "" until it is ours */
	char host[VS_HOST_SIZE];
	struct vs_identity identity;
	struct vs_launch launch;
	uint64_t ring;
	bool made_folder, made_manifest;
};

/*
 * These say what fails, and return 0 or a negative errno. They never touch another job's trace.
 * `run` is NULL, or the identity of the run to join.
 */
int vs_claim_trace(struct vs_output *output, const char *path, uint64_t ring, const char *run);
/*
 * After vs_identify_run(), for a name that follows from the identity. If another launch has taken
 * that, "+2" is added. Unless it `may_begin` a trace, it only joins one, or gives -EDQUOT in
 * silence.
 */
int vs_claim_free_trace(struct vs_output *output, const char *path, bool may_begin);
/* The part is named by its host if the job may have other recorders. */
int vs_claim_part(struct vs_output *output, bool by_host);

/* Whether an earlier recorder in this trace has had a rank of this number. */
bool vs_had_member(const struct vs_output *output, int rank);
int vs_refuse_to_overwrite(const char *path);

/* Takes back what the claims made, when the job never ran. */
void vs_abandon_output(struct vs_output *output);

#endif
