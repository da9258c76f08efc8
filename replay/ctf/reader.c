#include "replay/ctf/reader.h"

#include "replay/ctf/sample.h"

#include <sys/param.h>

static bool is_host(const struct vs_reader *reader)
{
	return reader->part.format > 1;
}

static void find_longest(struct vs_reader *reader)
{
	off_t most = 0;

	VS_EACH(folder, reader->folders) {
		off_t bytes = folder->is_tail ? 0 : vs_traffic_bytes(&folder->files);

		if (bytes > most)
			reader->longest = folder;
		most = MAX(most, bytes);
	}
}

void vs_reader_open(struct vs_reader *reader, struct vs_catalog *catalog, size_t first,
		    size_t count)
{
	struct vs_sample_times times = { -1, -1 };
	const char *damaged;

	*reader = (struct vs_reader){ .part = catalog->parts.at[catalog->folders.at[first].part],
				      .host = { .catalog = catalog, .notes = &reader->notes } };
	reader->host.info = &reader->part;
	for (size_t i = first; i < first + count; i++) {
		struct vs_folder folder;

		if (vs_prepare_folder(&folder, catalog->folders.at[i].folder, catalog,
				      &reader->part, &reader->notes))
			VS_PUSH(reader->folders, folder);
		reader->facts.is_cut |= folder.is_cut;
	}
	damaged = is_host(reader) ? vs_read_dropped(catalog->pool, &reader->part) : NULL;
	if (damaged)
		VS_NOTE_DAMAGE(&reader->notes, "%s is corrupt", damaged);
	reader->scans = vs_alloc(reader->folders.len, sizeof(*reader->scans));
	find_longest(reader);
	if (reader->longest)
		times = vs_sample_times_of(reader->longest);
	reader->facts.dropped_until = reader->part.dropped_until;
	reader->facts.early = times.early;
	reader->facts.late = times.late;
}

void vs_reader_close(struct vs_reader *reader)
{
	vs_part_clear(&reader->host);
	VS_EACH(folder, reader->folders)
		free(folder->files.all.at);
	free(reader->folders.at);
	free(reader->scans);
	vs_pool_clear(&reader->notes);
}

static void plan_scan(struct vs_reader *reader, struct vs_scan *scan, const char *scratch)
{
	const struct vs_folder *folder = scan->selection.folder;
	bool is_longest = folder == reader->longest;

	if (reader->pass.kind == VS_PASS_SAMPLE && is_longest && reader->facts.late >= 0) {
		scan->selection.files =
			vs_sample_of(folder, reader->pass.from - folder->clock.epoch_offset);
		reader->part.dropped_until = MAX(reader->part.dropped_until, reader->facts.late);
		reader->facts.packets += vs_count_packets(&scan->selection.files);
		return;
	}
	/* A session's channels are the user's choice, so any stream may hold a process's start. */
	scan->only_setup = reader->pass.kind == VS_PASS_STARTS && !reader->part.is_session;
	scan->is_striped = scratch && !scan->only_setup && is_longest && vs_suits_stripes(folder);
	scan->scratch = scratch;
	VS_EACH(file, folder->files.all)
		if (!vs_holds_traffic(file) || !(scan->only_setup || scan->is_striped))
			VS_PUSH(scan->selection.files.all, *file);
	reader->facts.packets += vs_count_packets(&folder->files);
}

void vs_reader_plan(struct vs_reader *reader, struct vs_pass pass, const char *scratch)
{
	reader->pass = pass;
	reader->has_begun = false;
	reader->part.dropped_until = reader->facts.dropped_until;
	reader->facts.packets = reader->facts.packets_read = 0;
	for (size_t i = 0; i < reader->folders.len; i++) {
		reader->scans[i] = (struct vs_scan){ .selection.folder = &reader->folders.at[i] };
		plan_scan(reader, &reader->scans[i], scratch);
	}
}

static void note_breaks(struct vs_reader *reader, const char *what)
{
	for (size_t i = 0; i < reader->folders.len; i++)
		if (vs_scan_broke(&reader->scans[i]))
			VS_NOTE_DAMAGE(&reader->notes, "%s %s", reader->folders.at[i].name, what);
}

static void find_starts(struct vs_reader *reader, struct vs_batch **batch)
{
	for (size_t i = 0; is_host(reader) && i < reader->folders.len; i++) {
		struct vs_scan *scan = &reader->scans[i];
		size_t before = reader->host.images.len;

		vs_scan_begin(scan, reader->plugin);
		if (!vs_part_find_starts(&reader->host, scan))
			VS_NOTE_DAMAGE(&reader->notes, "%s belongs to another run, and is left out",
				       reader->folders.at[i].name);
		if (!before && reader->host.images.len)
			reader->facts.clock = scan->selection.ctf.clock;
	}
	VS_EACH(image, reader->host.images)
		vs_batch_add(batch, (*image)->first);
}

static struct vs_event *next_event(struct vs_reader *reader)
{
	return is_host(reader) ? vs_part_next(&reader->host) : vs_source_next(&reader->process);
}

/* NULL if its first event says that it is of this run's processes. */
static const char *reason_to_refuse(const struct vs_catalog *catalog, const struct vs_event *first)
{
	if (!first)
		return "cannot be decoded";
	if (first->id != VS_EV_process_start && first->id != VS_EV_record_start)
		return "lacks its beginning, and is left out";
	return vs_starts_in_run(catalog, first) ? NULL : "belongs to another run, and is left out";
}

/* Adds its first event, unless the input is not fit to be read. */
static bool begin(struct vs_reader *reader, struct vs_batch **batch)
{
	const struct vs_folder *folder = reader->folders.at;
	const struct vs_event *first;
	const char *refusal;

	for (size_t i = 0; i < reader->folders.len; i++)
		vs_scan_begin(&reader->scans[i], reader->plugin);
	if (is_host(reader)) {
		vs_part_start(&reader->host, reader->scans, reader->folders.len);
	} else {
		reader->process.has_ring = reader->host.catalog->has_ring;
		VS_EACH(stream, reader->scans->selection.ctf.streams)
			VS_PUSH(reader->process.streams, stream);
		reader->facts.clock = reader->scans->selection.ctf.clock;
	}
	first = next_event(reader);
	refusal = reason_to_refuse(reader->host.catalog, first);
	if (!refusal)
		vs_batch_add(batch, first);
	else if (!folder->is_reported && first)
		VS_NOTE_DAMAGE(&reader->notes, "%s %s", folder->name, refusal);
	else if (!folder->is_reported)
		note_breaks(reader, refusal);
	return !refusal;
}

/* Returns whether there may be more. */
static bool add_events(struct vs_reader *reader, struct vs_batch **batch, size_t bytes)
{
	if (!reader->folders.len)
		return false;
	if (reader->pass.kind == VS_PASS_STARTS) {
		find_starts(reader, batch);
		return false;
	}
	if (!reader->has_begun && !begin(reader, batch))
		return false;
	reader->has_begun = true;
	while ((*batch)->events < bytes) {
		const struct vs_event *event = next_event(reader);

		if (!event) {
			note_breaks(reader, "has bytes that cannot be decoded");
			return false;
		}
		vs_batch_add(batch, event);
	}
	return true;
}

void vs_reader_fill(struct vs_reader *reader, struct vs_batch **batch, size_t bytes)
{
	bool is_last = !add_events(reader, batch, bytes);

	VS_EACH(text, reader->notes.strings)
		vs_batch_add_note(batch, *text);
	vs_pool_clear(&reader->notes);
	reader->facts.packets_read = 0;
	for (size_t i = 0; i < reader->folders.len; i++)
		reader->facts.packets_read += vs_scan_packets_read(&reader->scans[i]);
	(*batch)->facts = reader->facts;
	(*batch)->is_last = is_last;
	if (is_last)
		vs_reader_end_pass(reader);
}

void vs_reader_end_pass(struct vs_reader *reader)
{
	for (size_t i = 0; i < reader->folders.len; i++)
		vs_scan_end(&reader->scans[i]);
	free(reader->process.streams.at);
	reader->process = (struct vs_source){ 0 };
}
