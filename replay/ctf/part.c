#include "replay/ctf/part.h"

#include <string.h>

/* The times that two CTF traces give one event differ by less than this. */
#define SKEW_NS 100000

static bool is_start(const struct vs_event *event)
{
	return event->id == VS_EV_process_start || event->id == VS_EV_record_start;
}

static struct vs_key start_key(const struct vs_event *start)
{
	return VS_KEY(start->as.head.process,
		      start->id == VS_EV_process_start ? start->as.process_start.image : 0);
}

bool vs_part_find_starts(struct vs_part_reader *part, struct vs_scan *scan)
{
	bool all_ours = true;

	for (const struct vs_event *event; (event = vs_scan_next(scan));) {
		struct vs_image *image;

		if (!is_start(event) || vs_map_get(&part->by_start, start_key(event)))
			continue;
		image = vs_map_ensure(&part->by_start, start_key(event), sizeof(*image));
		image->pid = event->as.head.process;
		image->first = vs_event_copy(event);
		image->is_foreign = !vs_starts_in_run(part->catalog, event);
		image->number = part->images.len;
		all_ours &= !image->is_foreign;
		if (!image->is_foreign)
			VS_PUSH(part->images, image);
	}
	return all_ours;
}

/* A tail may go on to the job's end, and is needed only for what the other folders lack. */
static struct vs_event *next_in(const struct vs_part_reader *part, struct vs_scan *scan)
{
	bool is_beside_others = scan->selection.folder->is_tail && scan != part->heads.at->scan;
	struct vs_event *event;

	do
		event = vs_scan_next(scan);
	while (event && is_beside_others && part->info->dropped_until >= 0 &&
	       event->time > part->info->dropped_until + SKEW_NS);
	return event;
}

void vs_part_start(struct vs_part_reader *part, struct vs_scan *scans, size_t count)
{
	VS_EACH_VALUE(struct vs_image, image, part->by_start) {
		vs_numbering_clear(&image->numbering);
		image->numbering = (struct vs_numbering){
			.started = image->first->time,
			.dropped_until = part->info->dropped_until,
			.latest_gap = -1,
		};
		image->has_begun = false;
	}
	vs_map_clear(&part->by_pid, NULL);
	memset(part->recent, 0, sizeof(part->recent));
	part->taken = NULL;
	part->has_orphans = false;
	part->heads.len = 0;
	for (size_t i = 0; i < count; i++)
		VS_PUSH(part->heads, (struct vs_part_head){ .scan = &scans[i] });
	VS_EACH(head, part->heads)
		head->event = next_in(part, head->scan);
}

static struct vs_image *image_of(struct vs_part_reader *part, uint32_t pid)
{
	struct vs_image **recent = &part->recent[pid % VS_COUNT(part->recent)];

	if (!*recent || (*recent)->pid != pid)
		*recent = vs_map_get(&part->by_pid, VS_KEY(pid));
	return *recent;
}

/* An event that follows a gap waits a little, as another CTF trace may hold what is missing. */
static int64_t turn_of(struct vs_part_reader *part, const struct vs_event *event)
{
	const struct vs_image *image = image_of(part, event->as.head.process);

	if (is_start(event) || (image && !vs_follows_gap(&image->numbering, event)))
		return event->time;
	return event->time + SKEW_NS;
}

static struct vs_part_head *earliest(struct vs_part_reader *part)
{
	struct vs_part_head *first = NULL;

	VS_EACH(head, part->heads)
		if (head->event &&
		    (!first || turn_of(part, head->event) < turn_of(part, first->event)))
			first = head;
	return first;
}

/* False if it repeats an earlier start. */
static bool begin_image(struct vs_part_reader *part, const struct vs_event *start)
{
	struct vs_image *image = vs_map_get(&part->by_start, start_key(start));
	uint32_t pid = start->as.head.process;

	if (image && image->has_begun)
		return false;
	if (image) {
		image->has_begun = true;
		vs_map_put(&part->by_pid, VS_KEY(pid), image);
	} else {
		vs_map_take(&part->by_pid, VS_KEY(pid));
	}
	part->recent[pid % VS_COUNT(part->recent)] = image;
	return true;
}

/* In a live part, a process may have started between the copying of two files. */
static void note_orphan(struct vs_part_reader *part, const struct vs_event *event)
{
	if (!part->has_orphans && !part->info->live)
		VS_NOTE_DAMAGE(part->notes,
			       "%s lacks the beginning of process %u, and any such is left out",
			       part->info->folder, event->as.head.process);
	part->has_orphans = true;
}

struct vs_event *vs_part_next(struct vs_part_reader *part)
{
	for (;;) {
		struct vs_image *image;
		struct vs_event *event;

		if (part->taken)
			part->taken->event = next_in(part, part->taken->scan);
		part->taken = earliest(part);
		if (!part->taken)
			return NULL;
		event = part->taken->event;
		if (is_start(event) && !begin_image(part, event))
			continue;
		image = image_of(part, event->as.head.process);
		if (!image) {
			note_orphan(part, event);
		} else if (!image->is_foreign && vs_renumber(&image->numbering, event)) {
			event->source = image->number;
			return event;
		}
	}
}

static void free_image(void *value)
{
	struct vs_image *image = value;

	vs_numbering_clear(&image->numbering);
	free(image->first);
	free(image);
}

void vs_part_clear(struct vs_part_reader *part)
{
	vs_map_clear(&part->by_start, free_image);
	vs_map_clear(&part->by_pid, NULL);
	free(part->images.at);
	free(part->heads.at);
}
