#include "replay/saved_lines.h"

#include "base/clock.h"
#include "replay/ctf/merge.h"
#include "replay/symbols/symbols.h"

#include <time.h>

#define EVENTS_PER_LOOK_AT_CLOCK 4096

struct carrier {
	const bt_plugin *ctf;
	struct vs_symbols *symbols;
	struct vs_map codes; /* by pid */
	int64_t deadline;
	size_t events;
};

static int64_t cpu_time(void)
{
	return (int64_t)vs_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static struct vs_code *code_of(struct carrier *carrier, uint32_t pid)
{
	if (!vs_map_get(&carrier->codes, VS_KEY(pid)))
		vs_map_put(&carrier->codes, VS_KEY(pid), vs_code_new());
	return vs_map_get(&carrier->codes, VS_KEY(pid));
}

static bool has_time(void *data)
{
	return cpu_time() < ((const struct carrier *)data)->deadline;
}

static void look_up(struct carrier *carrier, struct vs_code *code)
{
	if (!code)
		return;
	vs_code_look_up_all(code, carrier->symbols, has_time, carrier);
	vs_code_free(code);
}

static void add_module(struct carrier *carrier, const struct vs_ev_module *module, uint32_t pid)
{
	vs_code_add_module(code_of(carrier, pid), carrier->symbols, module);
	vs_symbols_note_user(carrier->symbols, module->path, module->build_id, pid);
}

static void gather(struct carrier *carrier, const struct vs_event *event)
{
	const struct vs_ev_thread_state *thread = &event->as.thread_state;
	uint32_t pid = event->as.head.process;

	/* After an exec, the same addresses and numbers of stacks mean something else. */
	if (event->id == VS_EV_process_start)
		look_up(carrier, vs_map_take(&carrier->codes, VS_KEY(pid)));
	else if (event->id == VS_EV_module)
		add_module(carrier, &event->as.module, event->as.module.pid ?: pid);
	else if (event->id == VS_EV_stack)
		vs_code_add_stack(code_of(carrier, pid), &event->as.stack);
	else if (event->id == VS_EV_thread_state)
		vs_code_add_capture(code_of(carrier, thread->pid), thread);
}

static void read_setup(struct carrier *carrier, const char *folder)
{
	struct vs_ctf ctf = { 0 };
	struct vs_merge merge = { 0 };

	vs_ctf_open(&ctf, carrier->ctf, folder);
	vs_ctf_begin(&ctf);
	vs_merge_start(&merge, &ctf, true);
	for (const struct vs_event *event; (event = vs_merge_next(&merge));) {
		gather(carrier, event);
		if (!(++carrier->events % EVENTS_PER_LOOK_AT_CLOCK) && !has_time(carrier))
			break;
	}
	free(merge.streams.at);
	vs_ctf_close(&ctf);
}

int vs_save_lines(const char *part, int64_t cpu_ns)
{
	int64_t start = cpu_time();
	/* Endless set-up must leave time for looking up what has been found. */
	struct carrier carrier = { .ctf = vs_load_ctf(),
				   .symbols = vs_symbols_new(),
				   .deadline = start + cpu_ns / 2 };
	struct vs_pool pool = { 0 };
	struct vs_catalog catalog = { .pool = &pool };
	char path[PATH_MAX];
	int error;

	VS_PUSH(catalog.parts, (struct vs_part_info){ .folder = part });
	vs_find_folders(&catalog, 0);
	VS_EACH(ctf, catalog.folders)
		if (carrier.ctf && has_time(&carrier))
			read_setup(&carrier, ctf->folder);
	carrier.deadline = start + cpu_ns;
	VS_EACH_VALUE(struct vs_code, code, carrier.codes)
		look_up(&carrier, code);
	vs_map_clear(&carrier.codes, NULL);
	error = vs_symbols_store(carrier.symbols, vs_path(path, part, VS_LINES));
	vs_symbols_free(carrier.symbols);
	vs_catalog_clear(&catalog);
	vs_pool_clear(&pool);
	bt_plugin_put_ref(carrier.ctf);
	return error;
}

void vs_use_saved_lines(const struct vs_reading *reading)
{
	char path[PATH_MAX];

	VS_EACH(part, vs_trace_catalog(reading->trace)->parts)
		vs_symbols_load(reading->job->symbols, vs_path(path, part->folder, VS_LINES));
}
