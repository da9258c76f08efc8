#include "replay/ctf/share.h"

#include "replay/ctf/feed.h"

#include <sys/stat.h>

struct vs_share {
	struct vs_reader *readers;
	size_t count;
	const char *scratch; /* or NULL */
	struct vs_feed *feed;
};

struct vs_input_list vs_list_inputs(const struct vs_catalog *catalog)
{
	struct vs_input_list inputs = { 0 };

	VS_EACH(folder, catalog->folders) {
		size_t number = (size_t)(folder - catalog->folders.at);

		if (number && folder->part == folder[-1].part &&
		    catalog->parts.at[folder->part].format > 1)
			inputs.all.at[inputs.all.len - 1].count++;
		else
			VS_PUSH(inputs.all, (struct vs_input_folders){ number, 1 });
	}
	return inputs;
}

struct vs_share *vs_share_open(struct vs_catalog *catalog, const struct vs_input_folders *inputs,
			       size_t count)
{
	struct vs_share *share = VS_NEW(struct vs_share);

	share->readers = vs_alloc(count, sizeof(*share->readers));
	share->count = count;
	for (size_t i = 0; i < count; i++)
		vs_reader_open(&share->readers[i], catalog, inputs[i].first, inputs[i].count);
	share->scratch = catalog->plain_forms.all.len ? vs_temporary_name(catalog) : NULL;
	if (share->scratch && mkdir(share->scratch, 0700))
		share->scratch = NULL;
	return share;
}

void vs_share_close(struct vs_share *share)
{
	if (share->feed)
		vs_feed_stop(share->feed);
	for (size_t i = 0; i < share->count; i++)
		vs_reader_close(&share->readers[i]);
	free(share->readers);
	free(share);
}

static struct vs_reader *reader_of(void *share, size_t number)
{
	return &((struct vs_share *)share)->readers[number];
}

static size_t count_files(void *share, size_t number)
{
	size_t count = 0;

	VS_EACH(folder, reader_of(share, number)->folders)
		count += vs_count_streams(&folder->files);
	return count;
}

static void open_readers(void *data, const bt_plugin *plugin, size_t first, size_t count)
{
	VS_LOCAL_ARRAY(struct vs_selection *, selections);
	const struct vs_share *share = data;

	for (struct vs_reader *reader = share->readers + first; count--; reader++) {
		reader->plugin = plugin;
		for (size_t i = 0; i < reader->folders.len; i++)
			VS_PUSH(selections, &reader->scans[i].selection);
	}
	vs_open_together(plugin, share->scratch, selections.at, selections.len);
}

static void fill(void *share, size_t number, struct vs_batch **batch, size_t bytes)
{
	vs_reader_fill(reader_of(share, number), batch, bytes);
}

static void close_reader(void *share, size_t number)
{
	vs_reader_end_pass(reader_of(share, number));
}

/* Several inputs have a thread each already, so only one that is alone gets stripes. */
void vs_share_start(struct vs_share *share, struct vs_pass pass)
{
	if (share->feed)
		vs_feed_stop(share->feed);
	for (size_t i = 0; i < share->count; i++)
		vs_reader_plan(&share->readers[i], pass, share->count == 1 ? share->scratch : NULL);
	share->feed = vs_feed_start(&(struct vs_producers){ share, share->count, 0, count_files,
							    open_readers, fill, close_reader });
}

struct vs_batch *vs_share_take(struct vs_share *share, size_t input)
{
	return vs_feed_take(share->feed, input);
}
