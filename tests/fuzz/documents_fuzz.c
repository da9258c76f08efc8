/*
 * A trace's JSON files. The input is read as a manifest; and, sealed, as a heartbeat and as sums.
 *
 * libFuzzer: -max_len=1024 -runs=5000
 */
#include "format/documents.h"
#include "format/sums.h"
#include "replay/ctf/manifests.h"
#include "replay/ctf/repair.h"
#include "replay/model/hosts.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

static char trace[] = "/tmp/verbscope-fuzz.XXXXXX";

static void clean_up(void)
{
	vs_remove_tree(trace);
}

static void write_file(const char *name, const uint8_t *data, size_t size)
{
	char path[PATH_MAX];
	FILE *file = fopen(vs_path(path, trace, name), "we");

	VS_HOLDS(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

static void read_as_manifest(struct vs_pool *pool)
{
	struct vs_catalog catalog = { .pool = pool };

	if (!vs_add_roots(&catalog, trace))
		VS_HOLDS(catalog.identity.ranks <= VS_MAX_RANKS &&
			 vs_is_of_the_run(&catalog, catalog.identity.run));
	vs_catalog_clear(&catalog);
}

static void read_as_heartbeat(void)
{
	struct vs_clock clock = { 0 };
	struct vs_heartbeat heartbeat;
	struct vs_job *job;

	if (!vs_read_heartbeat(&heartbeat, trace, "a"))
		return;
	job = vs_job_new();
	vs_add_host(job, &(struct vs_host){ .name = heartbeat.host,
					    .heartbeat = &heartbeat,
					    .clock = &clock,
					    .live = heartbeat.blind });
	vs_add_host(job, &(struct vs_host){ .name = heartbeat.host, .heartbeat = &heartbeat });
	vs_settle_hosts(job, vs_live_until(job, 1));
	VS_HOLDS(job->now >= 0);
	vs_job_free(job);
	vs_clear_heartbeat(&heartbeat);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool ready;
	json_t *document = json_loadb((const char *)data, size, 0, NULL);
	struct vs_pool pool = { 0 };
	char path[PATH_MAX];

	if (!ready)
		VS_HOLDS(mkdtemp(trace) && !mkdir(vs_path(path, trace, VS_HOSTS), 0700) &&
			 !atexit(clean_up));
	ready = true;
	write_file(VS_MANIFEST, data, size);
	write_file(VS_METADATA, data, size);
	read_as_manifest(&pool);
	if (json_is_object(document)) {
		VS_HOLDS(!vs_store_sealed(vs_heartbeat_path(path, trace, "a"),
					  json_deep_copy(document)));
		VS_HOLDS(!vs_store_sealed(vs_path(path, trace, VS_SUMS), json_deep_copy(document)));
		VS_HOLDS(!vs_store_sealed(vs_path(path, trace, VS_SUMS "-" VS_MANIFEST),
					  json_deep_copy(document)));
		read_as_heartbeat();
		/* The manifest lies there as a stream, and is no packet. */
		VS_HOLDS(vs_ctf_check(&pool, trace, true, NULL).flaw);
	}
	json_decref(document);
	vs_pool_clear(&pool);
	return 0;
}
