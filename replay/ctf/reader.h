/*
 * What makes an input's batches: it checks and decodes its CTF traces, and numbers the events of
 * each process. An input is a host's part in format 2, and one process in format 1.
 */
#ifndef VS_REPLAY_CTF_READER_H
#define VS_REPLAY_CTF_READER_H

#include "replay/ctf/batch.h"
#include "replay/ctf/part.h"
#include "replay/ctf/source.h"

struct vs_pass {
	enum {
		VS_PASS_STARTS, /* the first: only each process's first event, and none in format 1
				 */
		VS_PASS_SAMPLE, /* of a long input, only what sample.h describes */
		VS_PASS_WHOLE,
	} kind;
	int64_t from; /* the time of day at which a sample begins */
};

struct vs_reader {
	struct vs_part_info part;
	VS_ARRAY(struct vs_folder) folders;
	const struct vs_folder *longest; /* or NULL */
	struct vs_input_facts facts;
	struct vs_pool notes; /* that no batch has taken yet */

	struct vs_pass pass;
	struct vs_scan *scans; /* one for each folder */
	const bt_plugin *plugin;
	bool has_begun;
	struct vs_part_reader host;
	struct vs_source process;
};

/* Of the input whose CTF traces are `count` of the catalog's, from `first` on. See folder.h. */
void vs_reader_open(struct vs_reader *reader, struct vs_catalog *catalog, size_t first,
		    size_t count);
void vs_reader_close(struct vs_reader *reader);

/* Sets up its `scans`. Only with a `scratch` folder may it use further threads. */
void vs_reader_plan(struct vs_reader *reader, struct vs_pass pass, const char *scratch);
/* The rest is for the thread that has set `plugin`, and may have opened the scans together. */
void vs_reader_fill(struct vs_reader *reader, struct vs_batch **batch, size_t bytes);
void vs_reader_end_pass(struct vs_reader *reader);

#endif
