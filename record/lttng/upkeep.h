/* What a drainer does between its rounds: it keeps the journal within its budget, and sets its
 * pace. */
#ifndef VS_RECORD_LTTNG_UPKEEP_H
#define VS_RECORD_LTTNG_UPKEEP_H

#include "record/lttng/drain.h"

/* The caller sets the first two, and zeroes the rest. */
struct vs_upkeep {
	struct vs_drain *drain;
	struct vs_journal_settings *settings;

	/* As of the latest vs_survey_rings(). */
	uint64_t surveyed_ns, written, rate; /* the job's bytes, in all and in a second */
	bool traffic_is_urgent, setup_is_urgent;

	uint64_t busy_ns, tail_ns, stored_ns, memory_due_ns, resume_ns;
	bool memory_is_short;
};

/* Call before each round. It also sets how far rings may grow, and removes old processes' rings. */
void vs_survey_rings(struct vs_upkeep *upkeep);

/* Whether the next round should come soon. */
bool vs_job_is_writing(const struct vs_upkeep *upkeep);
/* Whether the round had better wait, to leave the cores to a job that is busy. */
bool vs_should_hold_back(const struct vs_upkeep *upkeep);
/* After a round that took so long. */
void vs_note_round(struct vs_upkeep *upkeep, uint64_t span);

/* Leaves in the journal and the state what a tail needs. */
void vs_prepare_tail(struct vs_upkeep *upkeep);

#endif
