#include "replay/carry.h"

#include "base/clock.h"
#include "replay/skim.h"
#include "replay/symbols.h"

#include <time.h>

#define LINES "lines.json"
#define EVENTS_PER_LOOK_AT_CLOCK 4096
#define OWN_PID 0

struct carrier {
	struct vs_symbols *symbols;
	struct vs_map codes; /* by pid: a recorder tells of many processes, and a rank of its own */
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

static void free_code(void *code)
{
	vs_code_free(code);
}

static bool gather(void *data, const struct vs_event *event)
{
	const struct vs_ev_thread_state *thread = &event->as.thread_state;
	struct carrier *carrier = data;

	if (event->id == VS_EV_module) {
		vs_code_add_module(code_of(carrier, OWN_PID), &event->as.module);
		vs_code_add_module(code_of(carrier, event->as.module.pid), &event->as.module);
	} else if (event->id == VS_EV_stack) {
		vs_code_add_stack(code_of(carrier, OWN_PID), &event->as.stack);
	} else if (event->id == VS_EV_thread_state) {
		vs_code_add_capture(code_of(carrier, thread->pid), thread->frames,
				    thread->frames_len);
	}
	return ++carrier->events % EVENTS_PER_LOOK_AT_CLOCK || cpu_time() < carrier->deadline;
}

static bool has_time(void *data)
{
	return cpu_time() < ((const struct carrier *)data)->deadline;
}

int vs_carry_lines(const char *part, const char *below, int64_t cpu_ns)
{
	struct carrier carrier = { .symbols = vs_symbols_new(), .deadline = cpu_time() + cpu_ns };
	char all[PATH_MAX], path[PATH_MAX];
	DIR *processes = opendir(vs_path(all, part, below));
	int error;

	for (const char *name; has_time(&carrier) && (name = vs_next_name(processes));) {
		vs_skim_setup(vs_path(path, all, name), gather, &carrier);
		VS_EACH_VALUE(struct vs_code, code, carrier.codes)
			vs_code_look_up_all(code, carrier.symbols, has_time, &carrier);
		vs_map_clear(&carrier.codes, free_code);
	}
	vs_close_folder(processes);
	error = vs_symbols_store(carrier.symbols, vs_path(path, part, LINES));
	vs_symbols_free(carrier.symbols);
	return error;
}

void vs_use_carried_lines(const struct vs_reading *reading)
{
	char path[PATH_MAX];

	VS_EACH(part, vs_trace_catalog(reading->trace)->parts)
		vs_symbols_load(reading->job->symbols, vs_path(path, part->folder, LINES));
}
