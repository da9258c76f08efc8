#include "interpose/status.h"

#include "base/procfs.h"
#include "interpose/auto.h"
#include "interpose/remote.h"
#include "interpose/resolve.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far below PATH_MAX, as paths are built on the small stacks of signal handlers. */
#define PATH_SIZE 512
#define NAME_SIZE 16

static struct vs_page private_page;
struct vs_page *vs_page = &private_page;
/* Still mapped in the child of a fork. */
static struct vs_page *parents_page;

static char folder[PATH_SIZE - NAME_SIZE], run[128];
static char signposts[64]; /* their path, up to the pid */
static atomic_bool environment_read, has_folder, is_auto, has_auto_setting;

static void name_signposts(void)
{
	struct stat space = { 0 };
	int saved_errno = errno;

	stat(VS_OWN_PID_NAMESPACE, &space);
	vs_numbered_path(signposts, sizeof(signposts), VS_SIGNPOST_FOLDER "/" VS_SIGNPOST_PREFIX,
			 (unsigned)space.st_ino, ".");
	errno = saved_errno;
}

/* Another library's constructor may reach a hook before ours has run. */
static void read_environment(void)
{
	const char *pages, *identity, *traces;

	if (environment_read)
		return;
	pages = getenv(VS_ENV_PAGES);
	identity = getenv(VS_ENV_RUN);
	if (pages && strlen(pages) < sizeof(folder))
		stpcpy(folder, pages);
	if (identity && strlen(identity) < sizeof(run))
		stpcpy(run, identity);
	has_folder = *folder;
	traces = getenv(VS_ENV_AUTO) ?: "";
	has_auto_setting = *traces;
	is_auto = !has_folder && has_auto_setting && strcasecmp(traces, VS_AUTO_OFF) != 0;
	if (is_auto)
		name_signposts();
	environment_read = true;
}

const char *vs_pages_folder(void)
{
	read_environment();
	return has_folder ? folder : NULL;
}

bool vs_expects_recorder(void)
{
	return vs_pages_folder() || is_auto;
}

bool vs_has_auto_setting(void)
{
	read_environment();
	return has_auto_setting;
}

/* Only ranks are recorded so, and not a login shell's `ibv_devinfo`. */
static void ask_for_recorder(void)
{
	struct vs_auto_answer answer;
	struct vs_launch launch;

	if (has_folder)
		return;
	vs_read_launch(&launch);
	if (launch.rank < 0 || !vs_ask_for_recorder(&launch, &answer))
		return;
	snprintf(folder, sizeof(folder), "%.*s", (int)sizeof(answer.pages), answer.pages);
	snprintf(run, sizeof(run), "%.*s", (int)sizeof(answer.run), answer.run);
	has_folder = true;
}

bool vs_find_recorder(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (vs_expects_recorder())
		pthread_once(&once, ask_for_recorder);
	return has_folder;
}

const char *vs_run_identity(void)
{
	read_environment();
	return run;
}

static void page_path(char *path, const char *prefix, pid_t id)
{
	char *name = stpcpy(stpcpy(path, folder), "/");

	vs_numbered_path(name, NAME_SIZE, prefix, (unsigned)id, "");
}

/* Any user can make a link there. */
static bool follow_signpost(char path[PATH_SIZE], const char *prefix, pid_t id)
{
	struct stat link;

	vs_numbered_path(path, PATH_SIZE, signposts, (unsigned)id, "");
	if (lstat(path, &link) || link.st_uid != geteuid())
		return false;
	return vs_numbered_path(stpcpy(strchr(path, '\0'), "/"), NAME_SIZE, prefix, (unsigned)id,
				"");
}

static void put_up_signpost(pid_t pid)
{
	char path[PATH_SIZE];

	vs_numbered_path(path, sizeof(path), signposts, (unsigned)pid, "");
	unlink(path);
	(void)!symlink(folder, path);
}

struct vs_page *vs_page_get(const char *prefix, pid_t id)
{
	size_t size = sizeof(struct vs_page);
	char path[PATH_SIZE];

	if (vs_pages_folder() && vs_has_other_pids(folder))
		return NULL;
	if (vs_pages_folder())
		page_path(path, prefix, id);
	else if (!is_auto || !follow_signpost(path, prefix, id))
		return NULL;
	return vs_map_file(path, &size, true);
}

void vs_page_put(struct vs_page *page)
{
	munmap(page, sizeof(*page));
}

static struct vs_page *create_page(pid_t pid, const struct vs_launch *launch)
{
	char draft[PATH_SIZE], path[PATH_SIZE];
	struct vs_page *page;

	page_path(draft, ".", pid);
	page_path(path, "", pid);
	page = vs_create_mapped(draft, sizeof(*page), 0);
	if (!page)
		return NULL;
	page->pid = pid;
	page->rank = launch->rank;
	page->ranks = launch->ranks;
	page->spawned = launch->is_spawned;
	page->status = -1;
	if (rename(draft, path))
		unlink(draft);
	return page;
}

static void link_to_group(pid_t pid)
{
	char path[PATH_SIZE], alias[PATH_SIZE];

	page_path(path, "", pid);
	page_path(alias, VS_PAGE_GROUP_PREFIX, pid);
	if (link(path, alias) && errno == EEXIST && !unlink(alias))
		(void)!link(path, alias);
}

void vs_page_claim(const struct vs_launch *launch)
{
	pid_t pid = getpid();
	struct vs_page *page;

	/* A fork before the process attached has run no handler of ours. */
	if (vs_page->pid != pid)
		vs_page_disown();
	if (vs_page != &private_page)
		return;
	if (parents_page)
		vs_page_put(parents_page);
	parents_page = NULL;
	vs_join_recorder(folder);
	if (vs_has_other_pids(folder))
		return;
	page = vs_page_get("", pid);
	if (page && page->status != -1) { /* of an earlier process with this pid */
		vs_page_put(page);
		page = NULL;
	}
	if (!page)
		page = create_page(pid, launch);
	if (!page)
		return;
	vs_clear_threads(page);
	memcpy(page->origins, private_page.origins, sizeof(page->origins));
	page->group = getpgrp();
	if (page->group == pid)
		link_to_group(pid);
	if (is_auto)
		put_up_signpost(pid);
	vs_page = page;
}

void vs_page_disown(void)
{
	if (vs_page != &private_page)
		parents_page = vs_page;
	vs_page = &private_page;
}

/* A rank that dies or hangs before MPI_Init must be known to the recorder too. */
__attribute__((constructor)) static void show_rank(void)
{
	int saved_errno = errno;
	struct vs_launch launch;

	if (vs_expects_recorder()) {
		vs_read_launch(&launch);
		if (launch.rank >= 0 && vs_mpi_is_loaded() && vs_find_recorder())
			vs_page_claim(&launch);
	}
	if (vs_pages_folder())
		vs_admit_recorder(folder);
	errno = saved_errno;
}
