/* A verdict for people: one fact to a line, and no line over 100 columns. */
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"
#include "replay/model/hosts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define MAX_FINDINGS_PRINTED 10
#define MAX_REMARKS_PRINTED 8
#define MAX_COLUMN 24

static const struct {
	const char *title;
	enum vs_colour colour;
} outcomes[] = {
	[VS_HEALTHY] = { "Healthy", VS_GREEN },	 [VS_RUNNING] = { "Running", VS_GREEN },
	[VS_HUNG] = { "Hung", VS_RED },		 [VS_FAILED] = { "Failed", VS_RED },
	[VS_UNKNOWN] = { "Unknown", VS_YELLOW },
};

static void widen(int *width, const char *text)
{
	if (strlen(text) <= MAX_COLUMN)
		*width = MAX(*width, (int)strlen(text));
}

/* What does not fit goes on below the event's name. */
static void print_evidence(struct vs_pool *pool, const struct vs_node *finding, bool with_hosts)
{
	size_t unshown = finding->omitted.len;
	int who = 0, host = 0, event = 0;

	VS_EACH(item, finding->evidence) {
		widen(&who, item->at.process->name);
		widen(&host, item->at.process->host);
		widen(&event, item->event);
	}
	VS_EACH(item, finding->evidence) {
		struct vs_site site = vs_site_of(&item->at);
		const char *head =
			vs_text(pool, "%9.3f s  %-*s  %-*s%s", (double)item->at.time / 1e9, who,
				item->at.process->name, with_hosts ? host : 0,
				with_hosts ? item->at.process->host : "", with_hosts ? "  " : "");
		const char *line = vs_text(pool, "%s%-*s  %s", head, event, item->event,
					   vs_evidence_text(pool, item) ?: "");
		const char *place = vs_join(pool, site.line, " < ", site.callers);
		int indent = (int)MIN(strlen(head), 2 * (size_t)MAX_COLUMN) + 2;

		if (item->is_surplus) {
			unshown++;
			continue;
		}
		if (place && strlen(line) + 2 + strlen(place) <= VS_COLUMNS) {
			vs_print_wrapped(0, indent, "%s  %s", line, place);
			continue;
		}
		vs_print_wrapped(0, indent, "%s", line);
		if (place)
			vs_print_wrapped(0, indent + 3, "%*sat %s", indent, "", place);
	}
	if (unshown)
		vs_print_line("    and %zu more of the kind", unshown);
}

/* A semicolon parts two facts. */
static void print_facts(struct vs_pool *pool, enum vs_colour colour, const char *title,
			const char *remark, const char *facts)
{
	size_t used = strlen(title);

	vs_print_title(colour, title);
	for (const char *end; facts; facts = end ? end + 2 : NULL, used = 0) {
		end = strstr(facts, "; ");
		vs_print_wrapped(used, 2, "%s%.*s%c", used ? vs_text(pool, "%s: ", remark) : "  ",
				 (int)(end ? end - facts : (ptrdiff_t)strlen(facts)), facts,
				 end ? ';' : '.');
	}
}

static void print_finding(struct vs_verdict *verdict, struct vs_node *finding, bool is_first)
{
	const char *title = finding->is_warning ? "Warning" : is_first ? "Cause" : "Also";
	const struct vs_kind_name *kind = &vs_kinds[finding->kind];
	struct vs_pool *pool = &verdict->graph.pool;
	bool has_listed = false;

	vs_print_line("%s", "");
	print_facts(pool, finding->is_warning ? VS_YELLOW : VS_RED, title,
		    vs_text(pool, " (%s)", vs_confidence_name(finding->confidence)),
		    finding->summary);
	print_evidence(pool, finding, verdict->hosts.len > 1);
	vs_print_line("%s", "");
	VS_EACH(consequence, finding->consequences) {
		if (strstr(verdict->headline, consequence->text))
			continue;
		if (!has_listed)
			vs_print_line("Follows from it:");
		has_listed = true;
		vs_print_wrapped(0, 4, "  %s", consequence->text);
	}
	if (!is_first && !finding->stops_job && verdict->findings.at[0]->stops_job)
		vs_print_line("The job survived this one.");
	if (finding->ruled_out)
		vs_print_wrapped(0, 2, "Ruled out: %s.", finding->ruled_out);
	if (finding->ranks.all.len)
		vs_print_wrapped(0, 2, "The fix belongs on %s (%s).",
				 vs_ranks_name(pool, &finding->ranks),
				 vs_join(pool, kind->name, "/", kind->reason));
	print_facts(pool, VS_DEFAULT_COLOUR, "Next", "", finding->advice);
}

static void print_clocks(struct vs_verdict *verdict)
{
	const struct vs_host *farthest = NULL, *vaguest = NULL;
	struct vs_pool *pool = &verdict->graph.pool;
	int64_t lead = 0;

	VS_EACH(each, verdict->hosts) {
		const struct vs_host *host = *each;

		if (!host->has_ranks || !host->clock->uncertainty)
			continue;
		if (!farthest || imaxabs(vs_clock_lead(verdict, host->clock)) > imaxabs(lead)) {
			farthest = host;
			lead = vs_clock_lead(verdict, host->clock);
		}
		if (!vaguest || host->clock->uncertainty > vaguest->clock->uncertainty)
			vaguest = host;
	}
	if (!farthest || !vaguest)
		return;
	vs_print_wrapped(
		0, 2, "Clocks: %s; %s.",
		lead ? vs_text(pool, "%s was %s %s", farthest->name,
			       vs_duration(pool, imaxabs(lead)), lead > 0 ? "ahead" : "behind")
		     : "the hosts agree",
		vaguest->clock->uncertainty == VS_UNBOUNDED
			? vs_text(pool, "nothing ties %s to the others but its time of day",
				  vaguest->name)
			: vs_text(pool, "times across hosts are good to %s",
				  vs_duration(pool, vaguest->clock->uncertainty)));
}

static void print_rest(struct vs_pool *pool, size_t count, size_t printed, const char *noun)
{
	if (count > printed)
		vs_print_line("--json lists %s.",
			      vs_counted(pool, (int64_t)(count - printed), noun));
}

static void print_remarks(struct vs_verdict *verdict)
{
	struct vs_graph *graph = &verdict->graph;
	size_t spots = 0;

	VS_EACH(spot, verdict->coverage.blind_spots)
		if (vs_matters(verdict, spot) && spots++ < MAX_REMARKS_PRINTED)
			vs_print_wrapped(0, 2, "Blind spot: %s.", spot->text);
	print_rest(&graph->pool, spots, MAX_REMARKS_PRINTED, "more blind spot");
	for (size_t i = 0; i < graph->notes.len && i < MAX_REMARKS_PRINTED; i++)
		vs_print_wrapped(0, 2, "Note: %s.", graph->notes.at[i]);
	print_rest(&graph->pool, graph->notes.len, MAX_REMARKS_PRINTED, "more note");
}

void vs_print_verdict(struct vs_verdict *verdict)
{
	const char *title = outcomes[verdict->outcome].title;
	struct vs_pool *pool = &verdict->graph.pool;

	vs_print_title(outcomes[verdict->outcome].colour, title);
	vs_print_wrapped(strlen(title), 2, ": %s.", verdict->headline);
	for (size_t i = 0; i < verdict->findings.len && i < MAX_FINDINGS_PRINTED; i++)
		print_finding(verdict, verdict->findings.at[i], i == 0);
	print_rest(pool, verdict->findings.len, MAX_FINDINGS_PRINTED, "more finding");
	vs_print_positions(verdict);
	vs_print_line("%s", "");
	vs_print_wrapped(
		0, 2, "Seen: %s%s, %s, %" PRIu64 " lost%s.",
		vs_counted(pool, verdict->ranks, "rank"),
		verdict->hosts.len > 1 ? vs_text(pool, " on %zu hosts", verdict->hosts.len) : "",
		vs_counted(pool, (int64_t)verdict->events, "event"), verdict->events_lost,
		verdict->events_wrapped
			? vs_text(pool, "; %" PRIu64 " older ones were not %s",
				  verdict->events_wrapped, verdict->is_quick ? "read" : "kept")
			: "");
	print_clocks(verdict);
	print_remarks(verdict);
}
