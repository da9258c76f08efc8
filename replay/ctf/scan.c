#include "replay/ctf/scan.h"

void vs_scan_begin(struct vs_scan *scan, const bt_plugin *plugin)
{
	struct vs_selection *selection = &scan->selection;

	if (selection->ctf.graph && scan->is_striped)
		scan->stripes = vs_stripes_start(selection->folder, scan->scratch);
	if (scan->is_striped && !scan->stripes)
		vs_ctf_close(&selection->ctf);
	if (!selection->ctf.graph)
		vs_ctf_open(&selection->ctf, plugin, selection->folder->path);
	vs_ctf_begin(&selection->ctf);
	vs_merge_start(&scan->merge, &selection->ctf, scan->only_setup);
}

struct vs_event *vs_scan_next(struct vs_scan *scan)
{
	const struct vs_event *latest = scan->latest;

	if (!scan->stripes)
		return vs_merge_next(&scan->merge);
	if (latest == scan->striped)
		scan->striped = vs_stripes_next(scan->stripes);
	if (latest == scan->merged)
		scan->merged = vs_merge_next(&scan->merge);
	scan->latest = !scan->merged || (scan->striped && scan->striped->time < scan->merged->time)
			       ? scan->striped
			       : scan->merged;
	return scan->latest;
}

uint64_t vs_scan_packets_read(const struct vs_scan *scan)
{
	return scan->selection.ctf.packets +
	       (scan->stripes ? vs_stripes_packets_read(scan->stripes) : 0);
}

bool vs_scan_broke(const struct vs_scan *scan)
{
	return vs_ctf_broke(&scan->selection.ctf) ||
	       (scan->stripes && !scan->striped && vs_stripes_broke(scan->stripes));
}

void vs_scan_end(struct vs_scan *scan)
{
	if (scan->stripes)
		vs_stripes_stop(scan->stripes);
	vs_selection_clear(&scan->selection);
	free(scan->merge.streams.at);
	*scan = (struct vs_scan){ .selection.folder = scan->selection.folder };
}
