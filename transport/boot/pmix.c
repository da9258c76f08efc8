/* Start-up through libpmix. It is loaded only under a launcher that offers it. */
#include "transport/boot/boot.h"

#include "base/environment.h"
#include "base/mixing.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <pmix.h>

#define LIBRARY "libpmix.so.2"
#define CARD_KEY "verbscope.card"

static pmix_proc_t self;
static int fence_event;
static _Atomic pmix_status_t fence_status;

/* The global scope comes first, so that tools can wrap these as if we had linked them. */
static void *find(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);

	if (!function)
		VS_DIE(LIBRARY " has no %s", name);
	return function;
}
#define PMIX(function) ((__typeof__(&PMIx_##function))find("PMIx_" #function))

static void check(const char *what, pmix_status_t status)
{
	if (status != PMIX_SUCCESS)
		VS_DIE("PMIx_%s failed: %s", what, PMIX(Error_string)(status));
}
#define CALL(function, ...) check(#function, PMIX(function)(__VA_ARGS__))

static pmix_proc_t process(pmix_rank_t rank)
{
	pmix_proc_t other = self;

	other.rank = rank;
	return other;
}

static void publish(const void *card, size_t size)
{
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { (char *)card, size } };

	CALL(Put, PMIX_GLOBAL, (pmix_key_t){ CARD_KEY }, &value);
	check("Commit", PMIX(Commit)());
}

static void fetch(int rank, void *card, size_t size)
{
	pmix_proc_t owner = process((pmix_rank_t)rank);
	pmix_value_t *value;

	CALL(Get, &owner, (pmix_key_t){ CARD_KEY }, NULL, 0, &value);
	if (value->type != PMIX_BYTE_OBJECT || value->data.bo.size != size)
		VS_DIE("rank %d runs another release of this library", rank);
	memcpy(card, value->data.bo.bytes, size);
	free(value->data.bo.bytes);
	free(value);
}

static void on_fence(pmix_status_t status, void *unused)
{
	fence_status = status;
	eventfd_write(fence_event, 1);
}

static void enter_fence(void)
{
	static pmix_info_t collect = { .key = PMIX_COLLECT_DATA,
				       .value = { .type = PMIX_BOOL, .data.flag = true } };
	pmix_status_t status = PMIX(Fence_nb)(NULL, 0, &collect, 1, on_fence, NULL);

	if (status == PMIX_OPERATION_SUCCEEDED)
		on_fence(PMIX_SUCCESS, NULL);
	else
		check("Fence_nb", status);
}

static bool fence_passed(int wait_ms)
{
	eventfd_t count;

	if (poll(&(struct pollfd){ .fd = fence_event, .events = POLLIN }, 1, wait_ms) <= 0)
		return false;
	eventfd_read(fence_event, &count);
	check("Fence_nb", fence_status);
	return true;
}

static void finish(void)
{
	CALL(Finalize, NULL, 0);
	close(fence_event);
}

static void abort_job(int status)
{
	PMIX(Abort)(status, "verbscope-mpi ended the job", NULL, 0);
}

static void add_text(pmix_app_t *app, const char *key, const char *text)
{
	pmix_info_t *info;

	if (!text)
		return;
	/* Given an array without entries, libpmix looks for a mark at its end. */
	app->info = vs_resize(app->info, app->ninfo + 1, sizeof(*info));
	info = memset(&app->info[app->ninfo], 0, sizeof(*info));
	snprintf(info->key, sizeof(info->key), "%s", key);
	info->value = (pmix_value_t){ .type = PMIX_STRING, .data.string = (char *)text };
	app->ninfo++;
}

static pmix_app_t new_app(const struct vs_program *program, char **variables)
{
	pmix_app_t app = { .cmd = vs_command_of(program),
			   .env = variables,
			   .cwd = (char *)program->wdir,
			   .maxprocs = program->processes };
	size_t words = 0;

	while (program->arguments && program->arguments[words])
		words++;
	app.argv = vs_new(words + 2, sizeof(*app.argv));
	app.argv[0] = app.cmd;
	for (size_t i = 0; i < words; i++)
		app.argv[i + 1] = program->arguments[i];
	add_text(&app, PMIX_HOST, program->host);
	add_text(&app, PMIX_HOSTFILE, program->hostfile);
	return app;
}

static const char *spawn(const struct vs_program *programs, int count, const char *port)
{
	char parent[sizeof(VS_ENV_MPI_PARENT) + VS_MAX_PORT], *variables[] = { parent, NULL };
	pmix_app_t *apps = vs_new((size_t)count, sizeof(*apps));
	pmix_nspace_t job;
	pmix_status_t status;

	snprintf(parent, sizeof(parent), VS_ENV_MPI_PARENT "=%s", port);
	for (int i = 0; i < count; i++)
		apps[i] = new_app(&programs[i], variables);
	status = PMIX(Spawn)(NULL, 0, apps, (size_t)count, job);
	for (int i = 0; i < count; i++) {
		free(apps[i].cmd);
		free(apps[i].argv);
		free(apps[i].info);
	}
	free(apps);
	return status == PMIX_SUCCESS ? NULL : PMIX(Error_string)(status);
}

static void name_service(pmix_key_t key, const char *service)
{
	snprintf(key, sizeof(pmix_key_t), "verbscope.%lx", vs_key_of_service(service));
}

static bool add_service(const char *service, const char *port)
{
	pmix_info_t entry = { .value = { .type = PMIX_STRING, .data.string = (char *)port } };

	name_service(entry.key, service);
	return PMIX(Publish)(&entry, 1) == PMIX_SUCCESS;
}

static bool remove_service(const char *service)
{
	pmix_key_t key;

	name_service(key, service);
	return PMIX(Unpublish)((char *[]){ key, NULL }, NULL, 0) == PMIX_SUCCESS;
}

static bool find_service(const char *service, char port[VS_MAX_PORT])
{
	pmix_pdata_t entry = { 0 };

	name_service(entry.key, service);
	if (PMIX(Lookup)(&entry, 1, NULL, 0) != PMIX_SUCCESS || entry.value.type != PMIX_STRING)
		return false;
	snprintf(port, VS_MAX_PORT, "%s", entry.value.data.string);
	free(entry.value.data.string);
	return true;
}

static int number(pmix_rank_t rank, const pmix_key_t key)
{
	pmix_proc_t owner = process(rank);
	pmix_value_t *value;
	int found;

	if (PMIX(Get)(&owner, key, NULL, 0, &value) != PMIX_SUCCESS)
		return 0;
	found = (int)value->data.uint32;
	free(value);
	return found;
}

void vs_start_pmix(void)
{
	static const struct vs_launcher pmix = { publish,      fetch,	    enter_fence,
						 fence_passed, finish,	    abort_job,
						 spawn,	       add_service, remove_service,
						 find_service };

	if (!dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL))
		VS_DIE("the launcher offers PMIx, but %s", dlerror());
	fence_event = eventfd(0, EFD_CLOEXEC);
	if (fence_event < 0)
		VS_DIE("cannot make an eventfd: %m");
	CALL(Init, &self, NULL, 0);
	vs_boot.launcher = &pmix;
	vs_boot.rank = (int)self.rank;
	vs_boot.size = number(PMIX_RANK_WILDCARD, (pmix_key_t){ PMIX_JOB_SIZE });
	vs_boot.appnum = number(self.rank, (pmix_key_t){ PMIX_APPNUM });
	vs_boot.universe = number(PMIX_RANK_WILDCARD, (pmix_key_t){ PMIX_UNIV_SIZE });
	vs_boot.job = vs_mix_text(self.nspace, strlen(self.nspace));
	snprintf(vs_boot.parent_port, VS_MAX_PORT, "%s", getenv(VS_ENV_MPI_PARENT) ?: "");
	if (vs_boot.size <= vs_boot.rank)
		VS_DIE("PMIx does not give the job's size");
}
