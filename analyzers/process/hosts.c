/* host-lost: a host fell silent, while the job went on to fail or hang on the others. */
#include "replay/model/hosts.h"

#include "analyzers/core/analyzer.h"
#include "analyzers/verbs/transfers.h"

#include <sys/param.h>

/* After its last sign it may have lived for a beat, and for a second of unwritten events. */
#define UNSEEN_LIFE (3 * (int64_t)VS_SECOND / 2)

/* Messages that came from it later show that only its recorder has gone. */
static bool has_lived_on(const struct vs_state *state, const struct vs_host *host)
{
	VS_EACH(rank, state->ranks)
		if (host->clock && rank->process->part == host &&
		    rank->process->heard - host->last_sign > 2 * UNSEEN_LIFE)
			return true;
	return false;
}

static void claim_harms(const struct vs_state *state, struct vs_finding *finding,
			const struct vs_host *host)
{
	VS_EACH_CHECK(check, state, finding->verdict)
	{
		const struct vs_connection *here = check.transfer->connection;
		enum vs_symptom symptom = check.transfer->symptom;

		if ((here->peer && here->peer->rtr.process->part != host &&
		     here->rtr.process->part != host) ||
		    (symptom > VS_BROKEN && symptom != VS_TIMED_OUT) ||
		    check.transfer->time < host->last_sign - UNSEEN_LIFE)
			continue;
		check.transfer->explained = true;
		if (symptom == VS_SILENT)
			continue;
		vs_explain(finding, &check);
		finding->time = MIN(finding->time, check.transfer->time - 1);
	}
}

static void report(const struct vs_state *state, struct vs_verdict *verdict,
		   const struct vs_host *host, const struct vs_processes *ranks)
{
	struct vs_finding *finding =
		vs_find(verdict, "host-lost", NULL, host->clock ? VS_CASUALTY : VS_FALLBACK,
			host->last_sign + UNSEEN_LIFE);
	struct vs_pool *pool = &verdict->pool;

	finding->confidence = VS_LIKELY;
	VS_EACH(process, ranks->all)
		vs_blame(finding, *process);
	vs_cite(finding,
		&(struct vs_mark){ .process = state->job->processes.at[ranks->all.at[0]->number],
				   .time = host->last_sign },
		"heartbeat", vs_text(pool, "the last sign of life from %s", host->name));
	claim_harms(state, finding, host);
	finding->summary = vs_text(
		pool, "host %s, with %s, fell silent%s while the other hosts went on", host->name,
		vs_ranks_name(pool, &finding->ranks),
		host->clock ? vs_text(pool, " at %s", vs_duration(pool, host->last_sign)) : "");
	finding->advice =
		"see whether it crashed, lost power, or lost the trace's file system; if it "
		"is still up, 'verbscope diagnose' there recovers its last events";
}

static void conclude(void *notes, const struct vs_state *state, struct vs_verdict *verdict)
{
	VS_EACH(host, state->job->hosts) {
		struct vs_processes ranks = { 0 };

		if (!(*host)->is_lost || has_lived_on(state, *host) ||
		    !(vs_is_troubled(state) || state->first_error != VS_NEVER))
			continue;
		VS_EACH(rank, state->ranks)
			if (rank->process->part == *host && rank->status == VS_ALIVE)
				vs_processes_add(&ranks, rank->process);
		if (ranks.all.len)
			report(state, verdict, *host, &ranks);
		vs_processes_clear(&ranks);
	}
}

const struct vs_analyzer vs_hosts_analyzer = { .conclude = conclude };
