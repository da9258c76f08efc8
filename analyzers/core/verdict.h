/* What a diagnosis says. The verdict owns its findings and strings; marks point into the job. */
#ifndef VS_ANALYZERS_CORE_VERDICT_H
#define VS_ANALYZERS_CORE_VERDICT_H

#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"
#include "replay/model/waits.h"

enum vs_outcome { VS_HEALTHY, VS_RUNNING, VS_HUNG, VS_FAILED, VS_UNKNOWN };
enum vs_confidence { VS_PROVEN, VS_LIKELY, VS_UNEXPLAINED };

/* What may have caused a finding, which decides its status when an earlier one exists. */
enum vs_standing {
	VS_MISTAKE,  /* wrong whatever else happened */
	VS_IMPASSE,  /* ranks that cannot go on; anything earlier among them explains it */
	VS_LAPSE,    /* something left undone or refused; anything earlier in the job explains it */
	VS_CASUALTY, /* a death or an error; anything earlier in the job explains it */
	VS_FALLBACK, /* worth saying only when nothing else explains the job's state */
};

struct vs_evidence {
	struct vs_mark at;
	const char *event, *text;
};

struct vs_consequence {
	const char *kind, *text;
	struct vs_processes ranks;
	const char *predicate; /* as a finding's */
};

struct vs_finding {
	struct vs_verdict *verdict;
	const char *kind, *reason; /* `reason` may be NULL */
	bool is_warning;
	enum vs_confidence confidence;
	struct vs_processes ranks; /* where the fix belongs */
	const char *summary, *ruled_out, *advice;
	VS_ARRAY(struct vs_evidence) evidence;
	size_t evidence_omitted;
	VS_ARRAY(const struct vs_qp *) qps; /* that place the ranks on a device and port */
	VS_ARRAY(struct vs_consequence) consequences;

	/* For the ranker. */
	int64_t time; /* when it became a fact */
	enum vs_standing standing;
	int64_t yields_until;	      /* another mistake before this moment comes first; or 0 */
	bool is_quiet;		      /* it never showed; under another cause it is just waiting */
	const char *predicate;	      /* the summary without its ranks, if others may share it */
	bool can_pass;		      /* it leaves nothing behind if its ranks carry on */
	struct vs_processes involved; /* `ranks` and all that the evidence names */
};

struct vs_verdict {
	struct vs_pool pool;
	enum vs_outcome outcome;
	const char *headline;
	VS_ARRAY(struct vs_finding *) findings; /* the root cause first */
	VS_ARRAY(const char *) notes, blind_spots;
	int ranks;
	uint64_t events, events_lost, events_wrapped;
	bool lacks_ranks; /* that ran, and whose events should be in the trace */
	VS_ARRAY(const struct vs_host *) hosts;
};

void vs_verdict_free(struct vs_verdict *verdict);
void vs_finding_free(struct vs_finding *finding);

/* Adds a proven error that blames nobody yet. */
struct vs_finding *vs_find(struct vs_verdict *verdict, const char *kind, const char *reason,
			   enum vs_standing standing, int64_t time);
void vs_blame(struct vs_finding *finding, const struct vs_process *process);
/* Blames the QP's process, and places it on the QP's device and port. */
void vs_blame_qp(struct vs_finding *finding, const struct vs_qp *qp);
/* Takes `proven` down to `likely` if there is reason to doubt. */
void vs_doubt(struct vs_finding *finding, bool reason);

/* These ignore what has not happened, and what is cited already. Cite the culprit first. */
void vs_cite(struct vs_finding *finding, const struct vs_mark *at, const char *event,
	     const char *text);
void vs_cite_call(struct vs_finding *finding, const struct vs_mark *call, const char *text);
/* `remark` may be NULL. */
void vs_cite_op(struct vs_finding *finding, const struct vs_op *op, const char *remark);
void vs_cite_wait(struct vs_finding *finding, const struct vs_wait *wait, int64_t until);
bool vs_cites(const struct vs_finding *finding, const struct vs_mark *at);

/* Takes over `ranks`, and leaves it empty. */
void vs_follows(struct vs_finding *finding, const char *kind, struct vs_processes *ranks,
		const char *text);

/* `one` for a set of one rank, else `many`. */
const char *vs_agree(struct vs_processes *ranks, const char *one, const char *many);
/* "MPI_Recv (halo.c:12)". */
const char *vs_placed(struct vs_pool *pool, const char *text, const struct vs_mark *at);

#endif
