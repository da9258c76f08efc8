/* A verdict for programs, and the words that it shares with the one for people. */
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"
#include "replay/model/hosts.h"

#include <string.h>

static const char *const outcomes[] = { [VS_HEALTHY] = "healthy",
					[VS_RUNNING] = "running",
					[VS_HUNG] = "hung",
					[VS_FAILED] = "failed",
					[VS_UNKNOWN] = "unknown" };

const char *vs_confidence_name(enum vs_confidence confidence)
{
	return confidence == VS_PROVEN	      ? "proven"
	       : confidence == VS_UNEXPLAINED ? "unexplained"
					      : "likely";
}

const char *vs_evidence_text(struct vs_pool *pool, const struct vs_evidence *item)
{
	const struct vs_mark *at = &item->at;

	if (!at->in_call || !strcmp(item->event, vs_function_name(at)))
		return item->text;
	return vs_text(pool, "%s, inside %s", item->text, vs_call_name(pool, at));
}

int64_t vs_clock_lead(const struct vs_verdict *verdict, const struct vs_clock *clock)
{
	return verdict->reference_clock ? verdict->reference_clock->offset - clock->offset : 0;
}

/* Two runs in one trace may each have a rank 0. */
json_t *vs_ranks_json(const struct vs_processes *set)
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

static json_t *place_json(const struct vs_process *process, const struct vs_place *place)
{
	return json_pack("{s:o, s:o, s:o, s:o}", "rank", vs_json_rank(process), "host",
			 vs_json_text(process->host), "device",
			 vs_json_text(place ? place->device : NULL), "port",
			 place ? json_integer(place->port) : json_null());
}

static json_t *where_json(const struct vs_node *finding)
{
	json_t *where = json_array();
	VS_LOCAL_MAP(places);

	VS_EACH(place, finding->places)
		if (place->device && !vs_map_get(&places, VS_KEY((uintptr_t)place->process)))
			vs_map_put(&places, VS_KEY((uintptr_t)place->process), place);
	VS_EACH(process, finding->ranks.all)
		json_array_append_new(
			where,
			place_json(*process, vs_map_get(&places, VS_KEY((uintptr_t)*process))));
	return where;
}

static json_t *evidence_json(struct vs_pool *pool, const struct vs_evidence *item)
{
	struct vs_site site = vs_site_of(&item->at);

	return vs_add_site(json_pack("{s:o, s:I, s:o, s:o, s:o}", "rank",
				     vs_json_rank(item->at.process), "time_ns",
				     (json_int_t)item->at.time, "event", vs_json_text(item->event),
				     "text", vs_json_text(vs_evidence_text(pool, item)), "callers",
				     vs_json_text(site.callers)),
			   site);
}

static json_t *finding_json(struct vs_pool *pool, const struct vs_node *finding)
{
	json_t *evidence = json_array(), *consequences = json_array();

	VS_EACH(item, finding->evidence)
		json_array_append_new(evidence, evidence_json(pool, item));
	VS_EACH(item, finding->consequences)
		json_array_append_new(consequences, json_pack("{s:s, s:o, s:o}", "kind", item->kind,
							      "ranks", vs_ranks_json(&item->ranks),
							      "text", vs_json_text(item->text)));
	return json_pack("{s:s, s:s?, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind",
			 vs_kinds[finding->kind].name, "reason", vs_kinds[finding->kind].reason,
			 "severity", finding->is_warning ? "warning" : "error", "confidence",
			 vs_confidence_name(finding->confidence), "ranks",
			 vs_ranks_json(&finding->ranks), "where", where_json(finding), "summary",
			 vs_json_text(finding->summary), "ruled_out",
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

	return json_pack(
		"{s:o, s:b, s:o?, s:o?, s:o?}", "host", vs_json_text(host->name), "missing",
		host->is_lost || !clock, "clock_ahead_ns",
		clock ? json_integer(vs_clock_lead(verdict, clock)) : NULL, "clock_drift_ppm",
		clock ? json_real(0 - clock->drift * 1e6) : NULL, "clock_uncertainty_ns",
		clock && clock->uncertainty != VS_UNBOUNDED ? json_integer(clock->uncertainty)
							    : NULL);
}

json_t *vs_verdict_json(struct vs_verdict *verdict)
{
	json_t *findings = json_array(), *hosts = json_array();
	json_t *layers = json_array(), *blind_spots = json_array(), *document;

	VS_EACH(layer, verdict->layers)
		json_array_append_new(layers, json_string((*layer)->name));
	VS_EACH(spot, verdict->coverage.blind_spots)
		json_array_append_new(blind_spots, vs_json_text(spot->text));
	VS_EACH(host, verdict->hosts)
		json_array_append_new(hosts, host_json(verdict, *host));
	VS_EACH(finding, verdict->findings)
		json_array_append_new(findings, finding_json(&verdict->graph.pool, *finding));
	document =
		json_pack("{s:i, s:s, s:o, s:o, s:o, s:{s:i, s:I, s:I, s:I, s:o, s:o, s:o}}",
			  "schema", 1, "outcome", outcomes[verdict->outcome], "headline",
			  vs_json_text(verdict->headline), "findings", findings, "notes",
			  texts_json(verdict->graph.notes.at, verdict->graph.notes.len), "coverage",
			  "ranks", verdict->ranks, "events", (json_int_t)verdict->events,
			  "events_lost", (json_int_t)verdict->events_lost, "events_before_ring",
			  (json_int_t)verdict->events_wrapped, "layers", layers, "hosts", hosts,
			  "blind_spots", blind_spots);
	if (verdict->graph.state->job->attached.hosts)
		json_object_set_new(document, "positions", vs_positions_json(verdict));
	return document;
}
