/* `verbscope replay`: its options, and which events pass them. */
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/output.h"
#include "inspect/progress.h"
#include "inspect/timeline/events.h"
#include "inspect/timeline/selection.h"
#include "inspect/timeline/timeline.h"
#include "replay/layers/verbs/verbs.h"
#include "replay/model/names.h"
#include "replay/model/processes.h"
#include "tracepoints/schema.h"

#include <fnmatch.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>

#define MAX_QPN 0xffffff
#define PROCESS_LAYER VS_MAX_LAYERS

static const char usage[] =
	"usage: verbscope replay [OPTION]... TRACE...\n"
	"\n"
	"Print the ranks' events in causal order.\n"
	"Several folders must be those of one job's hosts.\n"
	"\n"
	"  --rank R      only these ranks: 3, or a list such as 0,4-7\n"
	"  --peer R      only events whose other end is known to be one of these ranks\n"
	"  --layer LIST  only these of mpi, nccl, ucx, libfabric, verbs, mlx5, cm and process\n"
	"  --event LIST  only events with these names or patterns: uct_arrival,'*_error'\n"
	"  --qp N        only events of the QP with this number: 18 or 0x12\n"
	"  --from T      only from this time since the trace began: 1.5, 250ms or 2m\n"
	"  --to T        only up to this time\n"
	"  --tail N      only each rank's last N events, up to where the job was ended\n"
	"  --at T        show every rank's state at this time, or at 'end'\n"
	"  --json        print one JSON document\n"
	"\n"
	"  verbscope replay --rank 0-3,7 --from 1.5s --to 2m trace\n"
	"  verbscope replay --layer ucx --rank 0 --peer 1 trace\n"
	"  verbscope replay --qp 0x12 trace\n"
	"  verbscope replay --at end trace\n"
	"\n"
	"Exits with 0, or with 2 for a bad call or an unreadable trace.\n";

struct options {
	vs_rank_list ranks, peers;
	unsigned layers; /* a bit for each, by its number; 0 for all */
	bool names_events, events[VS_EVENT_IDS + 1];
	long qpn, tail;
	struct vs_map left; /* for --tail: how many events of each process are yet to come */
	int64_t from, to, at;
	bool json;
	size_t printed;
};

static int read_qpn(struct options *options, const char *text)
{
	/* Not base 0: a number copied with its leading zeros is not octal. */
	const char *end =
		vs_read_number(text, strpbrk(text, "xX") ? 16 : 10, MAX_QPN, &options->qpn);

	return end && !*end
		       ? 0
		       : vs_trouble("--qp takes a QP number such as 18 or 0x12, not '%s'", text);
}

static int read_tail(struct options *options, const char *text)
{
	const char *end = vs_read_number(text, 10, INT_MAX, &options->tail);

	return end && !*end && options->tail
		       ? 0
		       : vs_trouble("--tail takes a number of events from 1 on, not '%s'", text);
}

static int add_layer(struct options *options, const char *name)
{
	unsigned found = strcasecmp(name, VS_NO_LAYER) ? 0 : 1U << PROCESS_LAYER;

	VS_EACH_LAYER(layer)
		found |= strcasecmp(name, layer->name) ? 0 : 1U << layer->number;
	options->layers |= found;
	return found ? 0
		     : vs_trouble("--layer knows no '%s'; 'verbscope replay --help' lists them",
				  name);
}

static int add_events(struct options *options, const char *pattern)
{
	bool is_found = false;

	for (enum vs_event_id id = 0; id < VS_EVENT_IDS; id++)
		if (!fnmatch(pattern, vs_event_name(id), 0))
			options->events[id] = is_found = true;
	options->names_events = true;
	return is_found ? 0
			: vs_trouble("--event knows no '%s'; it takes the names that --json shows, "
				     "such as uct_post",
				     pattern);
}

static int read_list(struct options *options, const char *text,
		     int (*add)(struct options *options, const char *item))
{
	VS_FREED char *list = vs_strdup(text);
	int status = 0;

	for (char *rest = list; rest && !status;)
		status = add(options, strsep(&rest, ","));
	return status;
}

/* Returns -1 after printing the help. */
static int read_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "rank", required_argument, NULL, 'r' },
		{ "qp", required_argument, NULL, 'q' },
		{ "from", required_argument, NULL, 'f' },
		{ "to", required_argument, NULL, 't' },
		{ "at", required_argument, NULL, 'a' },
		{ "tail", required_argument, NULL, 'n' },
		{ "json", no_argument, NULL, 'j' },
		{ "peer", required_argument, NULL, 'p' },
		{ "layer", required_argument, NULL, 'l' },
		{ "event", required_argument, NULL, 'e' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int status = 0;

	for (int option; !status && (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
		if (option == 'r')
			status = vs_read_ranks(&options->ranks, "--rank", optarg);
		else if (option == 'p')
			status = vs_read_ranks(&options->peers, "--peer", optarg);
		else if (option == 'l')
			status = read_list(options, optarg, add_layer);
		else if (option == 'e')
			status = read_list(options, optarg, add_events);
		else if (option == 'q')
			status = read_qpn(options, optarg);
		else if (option == 'f')
			status = vs_read_time("--from", optarg, &options->from);
		else if (option == 't')
			status = vs_read_time("--to", optarg, &options->to);
		else if (option == 'a')
			status = vs_read_time("--at", optarg, &options->at);
		else if (option == 'n')
			status = read_tail(options, optarg);
		else if (option == 'j')
			options->json = true;
		else if (option == 'h')
			status = (fputs(usage, stdout), -1);
		else
			status = vs_bad_option(option, argv);
	}
	if (!status && options->from > options->to)
		return vs_trouble("--from is later than --to");
	if (!status && options->at >= 0 && (options->from || options->to != VS_NEVER))
		return vs_trouble("--at shows one moment, so it does not go with --from or --to");
	if (!status && options->at >= 0 && (options->peers.len || options->names_events))
		return vs_trouble("--at shows no events, so it does not go with --peer or --event");
	if (!status && options->at >= 0 && options->tail)
		return vs_trouble("--at shows no events, so it does not go with --tail");
	return status;
}

static bool wants_rank(const struct options *options, const struct vs_process *process)
{
	return !options->ranks.len || vs_is_among(&options->ranks, process);
}

static unsigned layers_of(const struct options *options)
{
	return options->layers ?: ~0U;
}

static bool has_qpn(const struct vs_process *process, long qpn)
{
	for (struct vs_qp *qp = vs_qps_numbered(process->job, (uint32_t)qpn); qp; qp = qp->same_qpn)
		if (qp->created.process == process)
			return true;
	return false;
}

static bool wants_event(const struct options *options, const struct vs_job *job,
			const struct vs_event *event)
{
	const struct vs_process *process = job->joined.at.process;
	const struct vs_layer *layer = job->events_of[event->id].layer;
	const struct vs_qp *qp = vs_joined_qp(job);

	if (!options->json && !event->lost && !event->wrapped && !options->names_events &&
	    vs_is_bookkeeping(job, event))
		return false;
	if (options->names_events && !options->events[event->id])
		return false;
	if (options->peers.len && !vs_is_among(&options->peers, vs_peer_of(job, event)))
		return false;
	return event->time >= options->from && wants_rank(options, process) &&
	       layers_of(options) >> (layer ? layer->number : PROCESS_LAYER) & 1 &&
	       (options->qpn < 0 || (qp && qp->qpn == options->qpn));
}

/* NULL for what would crowd out a rank's own last steps: reports on it, and its clean-up. */
static long *count_for_tail(struct options *options, const struct vs_job *job,
			    const struct vs_event *event)
{
	const struct vs_process *process = job->joined.at.process;

	if (!options->names_events &&
	    (process->is_recorder || job->events_of[event->id].is_report ||
	     event->time > job->ended_from_outside))
		return NULL;
	return vs_map_ensure(&options->left, VS_KEY(process->number), sizeof(long));
}

/* A pass of its own, as it takes far longer to describe an event than to read it. */
static int count_events(struct options *options, int argc, char **argv)
{
	const struct vs_event *event;
	struct vs_reading reading;

	if (!vs_open_arguments(&reading, argc, argv))
		return VS_EXIT_TROUBLE;
	while ((event = vs_read_event(&reading)) && event->time <= options->to) {
		long *count;

		vs_job_apply(reading.job, event);
		if (!wants_event(options, reading.job, event))
			continue;
		count = count_for_tail(options, reading.job, event);
		if (count)
			++*count;
	}
	return vs_close_arguments(&reading, VS_EXIT_OK);
}

static bool is_in_tail(struct options *options, const struct vs_job *job,
		       const struct vs_event *event)
{
	long *left = count_for_tail(options, job, event);

	return left && --*left >= 0 && *left < options->tail;
}

/* The document is written an element at a time, as a trace can be larger than memory. */
static void print_element(struct options *options, json_t *element)
{
	vs_make_way_for_output();
	fputs(options->printed ? ",\n" : "\n", stdout);
	json_dumpf(element, stdout, JSON_COMPACT);
	json_decref(element);
}

static void print_events(struct options *options, struct vs_reading *reading)
{
	struct vs_job *job = reading->job;
	const struct vs_event *event;

	if (options->json)
		fputs("{\"schema\":1,\"events\":[", stdout);
	while (!ferror(stdout) && (event = vs_read_event(reading)) && event->time <= options->to) {
		vs_job_apply(job, event);
		if (!wants_event(options, job, event) ||
		    (options->tail && !is_in_tail(options, job, event)))
			continue;
		if (options->json)
			print_element(options, vs_event_json(job, event));
		else
			vs_print_event(job, event);
		options->printed++;
	}
}

static void print_moment(struct options *options, struct vs_reading *reading)
{
	struct vs_job *job = reading->job;
	struct vs_processes ranks = { 0 };
	const struct vs_event *event;
	int64_t time = options->at;

	/* The end is the moment that `diagnose` judges, before the recorder's kills. */
	while ((event = vs_read_event(reading)) && event->time <= options->at &&
	       (options->at != VS_NEVER || job->ended_from_outside == VS_NEVER))
		vs_job_apply(job, event);
	if (!event || time == VS_NEVER)
		time = job->now;
	vs_job_finish(job, -1);
	VS_EACH_RANK(process, job)
		if (wants_rank(options, process) &&
		    (options->qpn < 0 || has_qpn(process, options->qpn)))
			vs_processes_add(&ranks, process);
	vs_processes_settle(&ranks);
	if (options->json)
		printf("{\"schema\":1,\"time_ns\":%lld,\"ranks\":[", (long long)time);
	else
		vs_print_line("At %.6f s%s:", (double)time / 1e9,
			      time < options->at ? ", the end" : "");
	VS_EACH(process, ranks.all) {
		if (options->json)
			print_element(options, vs_state_json(*process, time, layers_of(options)));
		else
			vs_print_state(*process, time, layers_of(options));
		options->printed++;
	}
	vs_processes_clear(&ranks);
}

static int replay(struct options *options, struct vs_reading *reading)
{
	const struct vs_trace *trace = reading->trace;
	const struct vs_job *job = reading->job;

	if (options->at >= 0)
		print_moment(options, reading);
	else
		print_events(options, reading);
	vs_end_progress();
	if (options->json)
		fputs("\n]}\n", stdout);
	if (vs_flush_output(VS_EXIT_OK))
		return vs_close_arguments(reading, VS_EXIT_TROUBLE);
	if (!options->printed)
		vs_trouble("nothing matches; the trace has %d ranks", vs_count_ranks(job));
	for (size_t i = 0; vs_trace_damage(trace, i); i++)
		vs_trouble("%s", vs_trace_damage(trace, i));
	return vs_close_arguments(reading, VS_EXIT_OK);
}

int vs_replay_command(int argc, char **argv)
{
	struct options options = { .qpn = -1, .to = VS_NEVER, .at = -1 };
	int status = read_options(&options, argc, argv);
	struct vs_reading reading;

	if (!status && options.tail)
		status = count_events(&options, argc, argv);
	if (!status)
		status = vs_open_arguments(&reading, argc, argv) ? replay(&options, &reading)
								 : VS_EXIT_TROUBLE;
	free(options.ranks.at);
	free(options.peers.at);
	vs_map_clear(&options.left, free);
	return vs_flush_output(status < 0 ? VS_EXIT_OK : status);
}
