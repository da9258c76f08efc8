#include "inspect/verdict/verdict.h"

#include "inspect/output.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/hosts.h"
#include "replay/symbols/sites.h"

#include <inttypes.h>
#include <string.h>

#define MAX_FINDINGS_PRINTED 10
#define MAX_TEXT_WIDTH 60

static const struct {
	const char *key, *title;
	enum vs_colour colour;
} outcomes[] = {
	[VS_HEALTHY] = { "healthy", "Healthy", VS_GREEN },
	[VS_RUNNING] = { "running", "Running", VS_GREEN },
	[VS_HUNG] = { "hung", "Hung", VS_RED },
	[VS_FAILED] = { "failed", "Failed", VS_RED },
	[VS_UNKNOWN] = { "unknown", "Unknown", VS_YELLOW },
};
static const char *const confidences[] = { "proven", "likely", "unexplained" };

static const char *evidence_text(struct vs_pool *pool, const struct vs_evidence *item)
{
	const struct vs_mark *at = &item->at;

	if (!at->in_mpi || !strcmp(item->event, vs_mpi_info(at->function)->name))
		return item->text;
	return vs_text(pool, "%s, inside %s", item->text, vs_call_name(pool, at));
}

static void widen(int *width, const char *text, int most)
{
	if (strlen(text) > (size_t)*width && strlen(text) <= (size_t)most)
		*width = (int)strlen(text);
}

static void print_evidence(struct vs_pool *pool, const struct vs_finding *finding)
{
	int who = 0, host = 0, event = 0, text = 0;

	VS_EACH(item, finding->evidence) {
		widen(&who, vs_process_name(pool, item->at.process), MAX_TEXT_WIDTH);
		widen(&host, item->at.process->host, MAX_TEXT_WIDTH);
		widen(&event, item->event, MAX_TEXT_WIDTH);
		widen(&text, evidence_text(pool, item), MAX_TEXT_WIDTH);
	}
	VS_EACH(item, finding->evidence) {
		struct vs_site site = vs_site_of(&item->at);

		vs_print_line("%9.3f s  %-*s  %-*s  %-*s  %-*s  %s", (double)item->at.time / 1e9,
			      who, vs_process_name(pool, item->at.process), host,
			      item->at.process->host, event, item->event, text,
			      evidence_text(pool, item),
			      vs_join(pool, site.line, " < ", site.callers) ?: "");
	}
	if (finding->evidence_omitted)
		vs_print_line("    and %zu more of the kind", finding->evidence_omitted);
}

static void print_finding(struct vs_pool *pool, struct vs_finding *finding, bool is_first)
{
	const char *title = finding->is_warning ? "Warning" : is_first ? "Cause" : "Also";
	const char *follows = NULL;

	vs_print_line("%s", "");
	vs_print_title(finding->is_warning ? VS_YELLOW : VS_RED, title);
	vs_print_line(" (%s): %s.", confidences[finding->confidence], finding->summary);
	print_evidence(pool, finding);
	vs_print_line("%s", "");
	VS_EACH(consequence, finding->consequences)
		if (!strstr(finding->verdict->headline, consequence->text))
			follows = vs_join(pool, follows, "; ", consequence->text);
	if (follows)
		vs_print_line("Follows from it: %s.", follows);
	if (finding->ruled_out)
		vs_print_line("Ruled out: %s.", finding->ruled_out);
	if (finding->ranks.all.len)
		vs_print_line("The fix belongs on %s (%s).", vs_ranks_name(pool, &finding->ranks),
			      vs_join(pool, finding->kind, "/", finding->reason));
	vs_print_title(VS_DEFAULT_COLOUR, "Next");
	vs_print_line(": %s.", finding->advice);
}

static const struct vs_clock *reference_clock(const struct vs_verdict *verdict)
{
	VS_EACH(host, verdict->hosts)
		if ((*host)->clock && !(*host)->clock->uncertainty)
			return (*host)->clock;
	return NULL;
}

/* By how much the host's time of day was ahead of the reference's. */
static int64_t lead_of(const struct vs_verdict *verdict, const struct vs_clock *clock)
{
	return reference_clock(verdict) ? reference_clock(verdict)->offset - clock->offset : 0;
}

static void print_clocks(struct vs_verdict *verdict)
{
	const struct vs_host *farthest = NULL, *vaguest = NULL;
	struct vs_pool *pool = &verdict->pool;
	int64_t lead = 0;

	VS_EACH(each, verdict->hosts) {
		const struct vs_host *host = *each;

		if (!host->has_ranks || !host->clock->uncertainty)
			continue;
		if (!farthest || imaxabs(lead_of(verdict, host->clock)) > imaxabs(lead)) {
			farthest = host;
			lead = lead_of(verdict, host->clock);
		}
		if (!vaguest || host->clock->uncertainty > vaguest->clock->uncertainty)
			vaguest = host;
	}
	if (!farthest || !vaguest)
		return;
	vs_print_line("Clocks: %s; %s.",
		      lead ? vs_text(pool, "%s was %s %s", farthest->name,
				     vs_duration(pool, imaxabs(lead)),
				     lead > 0 ? "ahead" : "behind")
			   : "the hosts agree",
		      vaguest->clock->uncertainty == VS_UNBOUNDED
			      ? vs_text(pool, "nothing ties %s to the others but its time of day",
					vaguest->name)
			      : vs_text(pool, "times across hosts are good to %s",
					vs_duration(pool, vaguest->clock->uncertainty)));
}

void vs_print_verdict(struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->pool;

	vs_print_title(outcomes[verdict->outcome].colour, outcomes[verdict->outcome].title);
	vs_print_line(": %s.", verdict->headline);
	for (size_t i = 0; i < verdict->findings.len && i < MAX_FINDINGS_PRINTED; i++)
		print_finding(pool, verdict->findings.at[i], i == 0);
	if (verdict->findings.len > MAX_FINDINGS_PRINTED)
		vs_print_line("--json lists %s.",
			      vs_counted(pool,
					 (int64_t)verdict->findings.len - MAX_FINDINGS_PRINTED,
					 "more finding"));
	vs_print_line("%s", "");
	vs_print_line(
		"Seen: %s%s, %s, %" PRIu64 " lost%s.", vs_counted(pool, verdict->ranks, "rank"),
		verdict->hosts.len > 1 ? vs_text(pool, " on %zu hosts", verdict->hosts.len) : "",
		vs_counted(pool, (int64_t)verdict->events, "event"), verdict->events_lost,
		verdict->events_wrapped ? vs_text(pool, "; %" PRIu64 " older ones were not kept",
						  verdict->events_wrapped)
					: "");
	print_clocks(verdict);
	VS_EACH(spot, verdict->blind_spots)
		vs_print_line("Blind spot: %s.", *spot);
	VS_EACH(note, verdict->notes)
		vs_print_line("Note: %s.", *note);
}

/* The set is settled. Two runs in one trace may each have a rank 0. */
static json_t *ranks_json(const struct vs_processes *set)
{
	json_t *ranks = json_array();
	int last = -1;

	VS_EACH(process, set->all) {
		if ((*process)->rank > last)
			json_array_append_new(ranks, json_integer((*process)->rank));
		last = (*process)->rank;
	}
	return ranks;
}

static json_t *where_json(const struct vs_finding *finding, const struct vs_process *process)
{
	const struct vs_qp *qp = NULL;

	VS_EACH(each, finding->qps)
		if (!qp && (*each)->created.process == process && (*each)->device)
			qp = *each;
	return json_pack("{s:o, s:o, s:o, s:o}", "rank", vs_json_rank(process), "host",
			 vs_json_text(process->host), "device",
			 vs_json_text(qp ? qp->device->name : NULL), "port",
			 qp ? json_integer(qp->port) : json_null());
}

static json_t *evidence_json(struct vs_pool *pool, const struct vs_evidence *item)
{
	struct vs_site site = vs_site_of(&item->at);

	return json_pack("{s:o, s:I, s:o, s:o, s:o, s:o}", "rank", vs_json_rank(item->at.process),
			 "time_ns", (json_int_t)item->at.time, "event", vs_json_text(item->event),
			 "text", vs_json_text(evidence_text(pool, item)), "site",
			 vs_json_text(site.line), "callers", vs_json_text(site.callers));
}

static json_t *finding_json(struct vs_pool *pool, const struct vs_finding *finding)
{
	json_t *where = json_array(), *evidence = json_array(), *consequences = json_array();

	VS_EACH(process, finding->ranks.all)
		json_array_append_new(where, where_json(finding, *process));
	VS_EACH(item, finding->evidence)
		json_array_append_new(evidence, evidence_json(pool, item));
	VS_EACH(item, finding->consequences)
		json_array_append_new(consequences, json_pack("{s:s, s:o, s:o}", "kind", item->kind,
							      "ranks", ranks_json(&item->ranks),
							      "text", vs_json_text(item->text)));
	return json_pack("{s:s, s:s?, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind",
			 finding->kind, "reason", finding->reason, "severity",
			 finding->is_warning ? "warning" : "error", "confidence",
			 confidences[finding->confidence], "ranks", ranks_json(&finding->ranks),
			 "where", where, "summary", vs_json_text(finding->summary), "ruled_out",
			 vs_json_text(finding->ruled_out), "advice", vs_json_text(finding->advice),
			 "evidence", evidence, "consequences", consequences);
}

static json_t *texts_json(const char *const *texts, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, vs_json_text(texts[i]));
	return list;
}

static json_t *host_json(const struct vs_verdict *verdict, const struct vs_host *host)
{
	const struct vs_clock *clock = host->clock;

	return json_pack("{s:o, s:b, s:o?, s:o?, s:o?}", "host", vs_json_text(host->name),
			 "missing", host->is_lost || !clock, "clock_ahead_ns",
			 clock ? json_integer(lead_of(verdict, clock)) : NULL, "clock_drift_ppm",
			 clock ? json_real(0 - clock->drift * 1e6) : NULL, "clock_uncertainty_ns",
			 clock && clock->uncertainty != VS_UNBOUNDED
				 ? json_integer(clock->uncertainty)
				 : NULL);
}

json_t *vs_verdict_json(struct vs_verdict *verdict)
{
	json_t *findings = json_array(), *hosts = json_array();

	VS_EACH(host, verdict->hosts)
		json_array_append_new(hosts, host_json(verdict, *host));
	VS_EACH(finding, verdict->findings)
		json_array_append_new(findings, finding_json(&verdict->pool, *finding));
	return json_pack("{s:i, s:s, s:o, s:o, s:o, s:{s:i, s:I, s:I, s:I, s:o, s:o}}", "schema", 1,
			 "outcome", outcomes[verdict->outcome].key, "headline",
			 vs_json_text(verdict->headline), "findings", findings, "notes",
			 texts_json(verdict->notes.at, verdict->notes.len), "coverage", "ranks",
			 verdict->ranks, "events", (json_int_t)verdict->events, "events_lost",
			 (json_int_t)verdict->events_lost, "events_before_ring",
			 (json_int_t)verdict->events_wrapped, "hosts", hosts, "blind_spots",
			 texts_json(verdict->blind_spots.at, verdict->blind_spots.len));
}
