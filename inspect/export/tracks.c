#include "inspect/export/tracks.h"

#include "inspect/output.h"
#include "replay/model/names.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define BUFFER_BYTES (256 * 1024)
/* Above every pid that Linux gives out. */
#define FIRST_MADE_UP_ID 5000000

/* In the order in which a process has them. */
enum kind { THREAD, WAIT, LOCK, LIBRARY, INTERFACE, QP };

static void put_bytes(struct vs_tracks *tracks, const char *bytes, size_t count)
{
	if (count && !tracks->error && !gzwrite(tracks->file, bytes, (unsigned)count))
		tracks->error = errno ?: EIO;
}

static void put(struct vs_tracks *tracks, const char *text)
{
	put_bytes(tracks, text, strlen(text));
}

VS_PRINTF(2) static void put_numbers(struct vs_tracks *tracks, const char *format, ...)
{
	va_list arguments;
	char text[200];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	put(tracks, text);
}

static int put_dumped(const char *bytes, size_t count, void *tracks)
{
	put_bytes(tracks, bytes, count);
	return 0;
}

static void put_string(struct vs_tracks *tracks, const char *text)
{
	json_t *string = vs_json_text(text);

	json_dump_callback(string, put_dumped, tracks, JSON_ENCODE_ANY);
	json_decref(string);
}

/* The unit is the microsecond. A double would round the nanoseconds of a long job. */
static void put_time(struct vs_tracks *tracks, const char *key, int64_t ns)
{
	put_numbers(tracks, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void put_head(struct vs_tracks *tracks, char phase, struct vs_place at)
{
	put_numbers(tracks, ",\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, phase,
		    at.track->pid, at.track->tid);
	put_time(tracks, "ts", MAX(at.time, 0));
}

static void put_label(struct vs_tracks *tracks, struct vs_label label)
{
	const char *separator = ",\"args\":{\"";

	put(tracks, ",\"cat\":\"");
	put(tracks, label.category);
	put(tracks, "\",\"name\":");
	put_string(tracks, label.name);
	for (const struct vs_argument *each = label.arguments; each && each->key; each++) {
		if (!each->text || !*each->text)
			continue;
		put(tracks, separator);
		put(tracks, each->key);
		put(tracks, "\":");
		put_string(tracks, each->text);
		separator = ",\"";
	}
	put(tracks, strchr(separator, '{') ? "}" : "}}");
}

void vs_begin_slice(struct vs_tracks *tracks, struct vs_place at, struct vs_label label)
{
	put_head(tracks, 'B', at);
	put_label(tracks, label);
}

void vs_end_slice(struct vs_tracks *tracks, struct vs_place at, struct vs_label label)
{
	put_head(tracks, 'E', at);
	put_label(tracks, label);
}

void vs_add_slice(struct vs_tracks *tracks, struct vs_place at, int64_t ns, struct vs_label label)
{
	put_head(tracks, 'X', at);
	put_time(tracks, "dur", MAX(ns, 0));
	put_label(tracks, label);
}

void vs_add_flow(struct vs_tracks *tracks, const char *category, struct vs_place from,
		 struct vs_place to)
{
	struct vs_label label = { category, "message", NULL };

	/* Hosts' clocks may leave the order open, and a viewer drops an arrow that runs backwards.
	 */
	if (to.time < from.time)
		return;
	put_head(tracks, 's', from);
	put_numbers(tracks, ",\"id\":%" PRIu64, ++tracks->flows);
	put_label(tracks, label);
	put_head(tracks, 'f', to);
	put_numbers(tracks, ",\"id\":%" PRIu64 ",\"bp\":\"e\"", tracks->flows);
	put_label(tracks, label);
}

/* The kernel's own number, unless there is none or another host has used it. */
static uint64_t new_id(struct vs_tracks *tracks, uint32_t wanted)
{
	if (wanted && wanted < FIRST_MADE_UP_ID &&
	    !vs_map_put(&tracks->ids_taken, VS_KEY(wanted), tracks))
		return wanted;
	return FIRST_MADE_UP_ID + tracks->made_up_ids++;
}

static struct vs_track *track_of(struct vs_tracks *tracks, const struct vs_process *process,
				 enum kind kind, uint64_t number)
{
	struct vs_track *track =
		vs_map_ensure(&tracks->all, VS_KEY(process->number, kind, number), sizeof(*track));
	const struct vs_track *first;

	if (track->process)
		return track;
	first = vs_map_get(&tracks->pids, VS_KEY(process->number));
	track->process = process;
	track->thread = kind == THREAD ? (uint32_t)number : 0;
	track->pid = first ? first->pid : new_id(tracks, process->pid);
	track->tid = kind == THREAD && number == process->pid ? track->pid
							      : new_id(tracks, track->thread);
	if (!first)
		vs_map_put(&tracks->pids, VS_KEY(process->number), track);
	return track;
}

struct vs_track *vs_thread_track(struct vs_tracks *tracks, const struct vs_process *process,
				 uint32_t thread)
{
	return track_of(tracks, process, THREAD, thread);
}

struct vs_track *vs_qp_track(struct vs_tracks *tracks, const struct vs_qp *qp)
{
	struct vs_track *track = track_of(tracks, qp->created.process, QP, qp->id);

	track->qp = qp;
	return track;
}

struct vs_track *vs_library_track(struct vs_tracks *tracks, const struct vs_process *process,
				  const struct vs_layer *layer)
{
	struct vs_track *track = track_of(tracks, process, LIBRARY, layer->number);

	track->layer = layer;
	return track;
}

struct vs_track *vs_interface_track(struct vs_tracks *tracks,
				    const struct vs_uct_interface *interface)
{
	struct vs_track *track =
		track_of(tracks, interface->process, INTERFACE, (uintptr_t)interface);

	track->interface = interface;
	return track;
}

struct vs_track *vs_wait_track(struct vs_tracks *tracks, const struct vs_process *process,
			       size_t index)
{
	return track_of(tracks, process, WAIT, index);
}

struct vs_track *vs_lock_track(struct vs_tracks *tracks, const struct vs_process *process,
			       size_t slot)
{
	struct vs_track *track = track_of(tracks, process, LOCK, slot);

	track->has_locks = true;
	return track;
}

static const char *track_name(struct vs_pool *pool, const struct vs_track *track)
{
	const char *who = track->process->name;
	const struct vs_connection *peer = NULL;
	const char *name;

	if (track->layer)
		return track->layer->title;
	if (track->interface)
		return vs_text(pool, "UCX over %s, %s", track->interface->transport,
			       track->interface->device);
	if (track->has_locks)
		return "locks";
	if (!track->qp && !track->thread)
		return "waiting at the end";
	if (!track->qp)
		return track->thread == track->process->pid
			       ? who
			       : vs_text(pool, "%s, thread %u", who, track->thread);
	VS_EACH(connection, track->qp->connections)
		peer = (*connection)->peer ?: peer;
	name = vs_join(pool, vs_text(pool, "QP 0x%x", track->qp->qpn), " to ",
		       peer ? peer->qp->created.process->name : NULL);
	return vs_join(pool, name, ", ", vs_is_driven_directly(track->qp) ? "posts unseen" : NULL);
}

static int64_t sort_index(const struct vs_track *track)
{
	if (track->qp)
		return QP + 1 + (int64_t)track->qp->qpn;
	if (track->has_locks)
		return LOCK + 1;
	if (track->layer || track->interface)
		return track->layer ? LIBRARY + 1 : INTERFACE + 1;
	return (track->tid != track->pid) + !track->thread;
}

static void put_metadata(struct vs_tracks *tracks, const struct vs_track *track, const char *what,
			 const char *name, int64_t order)
{
	struct vs_place at = { track, 0 };
	char key[24];

	snprintf(key, sizeof(key), "%s_name", what);
	put_head(tracks, 'M', at);
	put_label(tracks, (struct vs_label){ "__metadata", key, VS_ARGUMENTS({ "name", name }) });
	put_head(tracks, 'M', at);
	put_numbers(tracks, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%" PRId64 "}}",
		    what, order);
}

static void name_tracks(struct vs_tracks *tracks)
{
	struct vs_pool pool = { 0 };

	VS_EACH_VALUE(struct vs_track, track, tracks->pids) {
		const struct vs_process *process = track->process;
		const char *name = vs_text(&pool, "%s on %s", process->name, process->host);

		put_metadata(tracks, track, "process",
			     *process->program ? vs_text(&pool, "%s: %s", name, process->program)
					       : name,
			     process->rank < 0 ? VS_MAX_RANKS : process->rank);
		vs_pool_clear(&pool);
	}
	VS_EACH_VALUE(struct vs_track, track, tracks->all) {
		put_metadata(tracks, track, "thread", track_name(&pool, track), sort_index(track));
		vs_pool_clear(&pool);
	}
}

void vs_open_tracks(struct vs_tracks *tracks, int fd, bool compress)
{
	*tracks = (struct vs_tracks){ .file = gzdopen(fd, compress ? "wb1" : "wbT") };
	if (!tracks->file || gzbuffer(tracks->file, BUFFER_BYTES))
		tracks->error = fd < 0 ? EBADF : ENOMEM;
	/* With a first event here, each of the others can start with a comma. */
	put(tracks, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"ts\":0,"
		    "\"name\":\"version\",\"args\":{\"verbscope\":\"" VS_VERSION "\"}}");
}

int vs_close_tracks(struct vs_tracks *tracks)
{
	name_tracks(tracks);
	put(tracks, "\n],\"displayTimeUnit\":\"ns\"}\n");
	if (gzclose(tracks->file) != Z_OK && !tracks->error)
		tracks->error = errno ?: EIO;
	vs_map_clear(&tracks->pids, NULL);
	vs_map_clear(&tracks->ids_taken, NULL);
	vs_map_clear(&tracks->all, free);
	return tracks->error;
}
