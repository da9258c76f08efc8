/*
 * The scratch folder: all that a recording needs while it runs.
 * The recorder makes it, and whoever finishes the trace removes it. Its path is short and plain, so
 * other paths, which may be anything, are handed to LTTng and the loader as links in it.
 *
 * The recorder and the collector hold a shared lock on it, and whoever recovers it the only one.
 */
#ifndef VS_RECORD_LTTNG_SCRATCH_H
#define VS_RECORD_LTTNG_SCRATCH_H

#include "journal/files.h"

#include <limits.h>

#define VS_SCRATCH_PREFIX "verbscope-"
#define VS_SCRATCH_PAGES "pages"
#define VS_SCRATCH_SETTINGS VS_JOURNAL_FOLDER "/" VS_JOURNAL_SETTINGS
#define VS_SCRATCH_STATE "state"
#define VS_SCRATCH_CALIBRATION "calibration"
#define VS_SCRATCH_PART "part"	  /* a link to this recorder's part of the trace */
#define VS_SCRATCH_PROGRAMS "lib" /* a link to the folder of private programs */
#define VS_SCRATCH_RUN "run"	  /* a link whose text is the run's identity */
#define VS_SCRATCH_HOME "d-"	  /* begins the name of a drainer's LTTNG_HOME */
#define VS_SCRATCH_AUTO "auto-"	  /* begins the mark of a recorder that a job's epilogue awaits */

#define VS_COLLECTOR "verbscope-collector"
#define VS_DRAINER "verbscope-drainer"
#define VS_CLOCK_PLUGIN "libverbscope-clock.so"

/* One of the private programs, by a path that the loader can take. */
char *vs_program_in(char path[PATH_MAX], const char *scratch, const char *name);

/* The folders in which scratch folders may lie, up to a NULL. */
const char *const *vs_scratch_places(void);
/* All that lie there, whoever made them. */
void vs_visit_scratch_folders(void (*visit)(const char *scratch));

/*
 * Makes the folder, with room for `ranks` if that is known, and writes its path; one that `scratch`
 * has already is used. Says what fails, and returns the lock's descriptor or a negative errno.
 */
int vs_create_scratch(char scratch[PATH_MAX], int ranks, const char *part, const char *programs);

/* `how` is flock()'s. Returns a descriptor, or a negative errno; also if it is another user's. */
int vs_lock_scratch(const char *scratch, int how);

#endif
