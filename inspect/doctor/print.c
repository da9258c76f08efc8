/* The checkup's document as text. */
#include "inspect/doctor/checkup.h"

#include <string.h>

#define LAYER_INDENT 28

/* NULL for JSON's null. */
static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static long long number_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void print_port(struct vs_pool *pool, const json_t *port)
{
	const json_t *gid;
	size_t i;

	vs_print_line("    port %lld: %s, %s%s, MTU %lld of %lld", number_of(port, "port"),
		      text_of(port, "state"), text_of(port, "link_layer"),
		      number_of(port, "lid") ? vs_text(pool, ", LID %lld", number_of(port, "lid"))
					     : "",
		      number_of(port, "active_mtu"), number_of(port, "max_mtu"));
	json_array_foreach(json_object_get(port, "gids"), i, gid)
		vs_print_line("      GID %lld: %s (%s)", number_of(gid, "index"),
			      text_of(gid, "gid"), text_of(gid, "type"));
}

static void print_devices(struct vs_checkup *checkup)
{
	const json_t *device, *port;
	size_t i, k;

	puts("\nRDMA devices");
	json_array_foreach(json_object_get(checkup->document, "devices"), i, device) {
		vs_print_line("  %s: %s, GUID %s, firmware %s", text_of(device, "name"),
			      text_of(device, "transport"), text_of(device, "guid"),
			      text_of(device, "firmware"));
		json_array_foreach(json_object_get(device, "ports"), k, port)
			print_port(&checkup->pool, port);
	}
	if (!checkup->card.devices)
		puts("  none");
	vs_print_line("  libibverbs: %s",
		      text_of(checkup->document, "verbs_library") ?: "not usable");
}

static void print_limits(struct vs_checkup *checkup, const json_t *launch)
{
	const char *heading = "Limits";

	if (launch)
		heading = json_array_size(json_object_get(launch, "differences")) ||
					  json_array_size(json_object_get(launch, "unheard"))
				  ? "Limits that most ranks get"
				  : "Limits that all ranks get";
	printf("\n%s\n", heading);
	for (enum vs_limit i = 0; i < VS_LIMITS; i++)
		vs_print_line("  %-17s%s", vs_limits[i].name,
			      vs_limit_text(&checkup->pool, i, checkup->card.limits[i]));
}

static void print_recording(struct vs_pool *pool, const json_t *recording)
{
	puts("\nRecording");
	vs_print_line("  %-17s%s", "LTTng", text_of(recording, "lttng") ?: "not found");
	vs_print_line("  %-17s%s", "buffers in", text_of(recording, "scratch") ?: "no folder");
	vs_print_line("  %-17s%s, with room asked for %s", "a trial",
		      json_is_true(json_object_get(recording, "works")) ? "worked" : "failed",
		      vs_counted(pool, number_of(recording, "ranks"), "rank"));
}

static void print_mpi(const json_t *mpi)
{
	const json_t *item;
	size_t i;

	puts("\nMPI");
	json_array_foreach(json_object_get(mpi, "libraries"), i, item)
		vs_print_line("  %s: %s", text_of(item, "path"),
			      text_of(item, "version") ?: "does not load");
	if (!json_array_size(json_object_get(mpi, "libraries")))
		puts("  no library");
	json_array_foreach(json_object_get(mpi, "programs"), i, item)
		vs_print_line("  %-17s%s", text_of(item, "name"), text_of(item, "path"));
}

static void print_layer(struct vs_pool *pool, const json_t *layer)
{
	const char *name = vs_join(pool, text_of(layer, "title"), " ", text_of(layer, "version"));
	const char *start = vs_text(pool, "  %-16s %-9s", name, text_of(layer, "status"));

	fputs(start, stdout);
	vs_print_wrapped(strlen(start), LAYER_INDENT, "%s", text_of(layer, "detail"));
}

static void print_layers(struct vs_pool *pool, const json_t *subject)
{
	const char *absent = NULL;
	const json_t *layer;
	size_t i;

	putchar('\n');
	vs_print_line("Layers of %s", text_of(subject, "path"));
	json_array_foreach(json_object_get(subject, "layers"), i, layer) {
		if (vs_same_text(text_of(layer, "status"), "absent"))
			absent = vs_join(pool, absent, ", ", text_of(layer, "title"));
		else
			print_layer(pool, layer);
	}
	if (absent)
		vs_print_line("  %-17s%s", "absent", absent);
}

static int print_problems(const json_t *document, const char *severity)
{
	const json_t *problem;
	int count = 0;
	size_t i;

	json_array_foreach(json_object_get(document, "problems"), i, problem) {
		if (strcmp(text_of(problem, "severity"), severity) != 0)
			continue;
		putchar('\n');
		vs_print_line("%s: %s.", severity, text_of(problem, "summary"));
		vs_print_line("  Fix: %s.", text_of(problem, "fix"));
		count++;
	}
	return count;
}

void vs_print_checkup(struct vs_checkup *checkup)
{
	const json_t *document = checkup->document, *launch = json_object_get(document, "launch");
	struct vs_pool *pool = &checkup->pool;
	const json_t *subject;
	int errors, warnings;
	size_t i;

	if (launch)
		vs_print_line("Host %s, as rank 0 of %s on %s", text_of(document, "host"),
			      vs_counted(pool, number_of(launch, "ranks"), "rank"),
			      vs_counted(pool, number_of(launch, "hosts"), "host"));
	else
		vs_print_line("Host %s", text_of(document, "host"));
	print_devices(checkup);
	print_limits(checkup, launch);
	print_recording(pool, json_object_get(document, "recording"));
	print_mpi(json_object_get(document, "mpi"));
	json_array_foreach(json_object_get(document, "stacks"), i, subject)
		print_layers(pool, subject);
	errors = print_problems(document, "error");
	warnings = print_problems(document, "warning");
	printf("\n%s, %s.\n", vs_counted(pool, errors, "error"),
	       vs_counted(pool, warnings, "warning"));
}
