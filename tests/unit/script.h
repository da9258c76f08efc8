/* Feeds made-up events to the model and the analyzers, with no trace in between. */
#ifndef VS_TESTS_UNIT_SCRIPT_H
#define VS_TESTS_UNIT_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Its sources are the ranks 0 to `ranks` - 1, with pids from
 * VS_FIRST_PID, and then the recorder. `order_seed` is as for vs_shuffled_analyzers().
 */
struct vs_script *vs_script_new(int ranks, unsigned order_seed);
#define VS_FIRST_PID 100

/*
 * `line` is an event's name and then FIELD=VALUE words. A value is a number, a label, a word, or
 * numbers with commas. `lost` and `dropped` events are missing before it. False if a name is not in
 * the schema. A `port_counter` gives the processes a host to keep it, and must come last.
 */
bool vs_script_event(struct vs_script *script, int source, int64_t time, uint32_t lost,
		     uint32_t dropped, const char *line);
/* An event of any kind, whose fields are small numbers or extreme ones. */
void vs_script_noise(struct vs_script *script, int64_t time, unsigned *seed);

/* Frees the script. `live_until` is as for vs_job_finish(). free() the JSON text. */
char *vs_script_diagnose(struct vs_script *script, int64_t live_until);

#endif
