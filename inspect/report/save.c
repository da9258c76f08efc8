/* Where the page goes. */
#include "inspect/output.h"
#include "inspect/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Follows links, so that they stay links. False for a name that is too long. */
static bool locate(const char *path, char target[PATH_MAX], char draft[PATH_MAX])
{
	char copy[PATH_MAX];

	if (!realpath(path, target) && snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
		return false;
	memcpy(copy, target, PATH_MAX);
	errno = ENAMETOOLONG;
	return snprintf(draft, PATH_MAX, "%s/.verbscope-report.XXXXXX", dirname(copy)) < PATH_MAX;
}

static bool is_a_report(const char *path)
{
	FILE *file = fopen(path, "re");
	char start[512] = "";

	if (!file)
		return false;
	start[fread(start, 1, sizeof(start) - 1, file)] = '\0';
	fclose(file);
	return strstr(start, VS_PAGE_MARK);
}

static bool cannot_write(const char *path)
{
	vs_trouble("cannot write %s: %s", path, strerror(errno));
	return false;
}

bool vs_may_save(const char *path, bool force)
{
	char target[PATH_MAX], draft[PATH_MAX];
	struct stat status;
	bool exists = !stat(path, &status);

	if (!strcmp(path, "-"))
		return true;
	if (!exists && errno != ENOENT)
		return cannot_write(path);
	errno = EISDIR;
	if (exists ? S_ISDIR(status.st_mode) : path[strlen(path) - 1] == '/')
		return cannot_write(path);
	if (exists && access(path, W_OK))
		return cannot_write(path);
	if (exists && !S_ISREG(status.st_mode))
		return true;
	if (exists && status.st_size && !force && !is_a_report(path)) {
		vs_trouble("%s exists and is not a report; --force replaces it", path);
		return false;
	}
	return (locate(path, target, draft) && !access(dirname(draft), W_OK | X_OK)) ||
	       cannot_write(path);
}

/* Closes `file`, which may be the failure of an open. */
static bool write_to(FILE *file, const json_t *data)
{
	bool failed;

	if (!file)
		return false;
	vs_write_page(file, data);
	failed = ferror(file);
	return !fclose(file) && !failed;
}

static bool replace(const char *path, mode_t mode, const json_t *data)
{
	char target[PATH_MAX], draft[PATH_MAX];
	int fd = locate(path, target, draft) ? mkostemp(draft, O_CLOEXEC) : -1;

	if (fd < 0)
		return cannot_write(path);
	/* Some file systems have no modes. */
	fchmod(fd, mode);
	if (write_to(fdopen(fd, "w"), data) && !rename(draft, target))
		return true;
	cannot_write(path);
	unlink(draft);
	return false;
}

bool vs_save_page(const char *path, const json_t *data)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	/* So that a limit on file size is an error like any other, and leaves no draft behind. */
	signal(SIGXFSZ, SIG_IGN);
	if (!strcmp(path, "-")) {
		vs_write_page(stdout, data);
		return vs_flush_output(VS_EXIT_OK) == VS_EXIT_OK;
	}
	if (stat(path, &status))
		return replace(path, DEFFILEMODE & ~mask, data);
	if (S_ISREG(status.st_mode))
		return replace(path, status.st_mode & ACCESSPERMS, data);
	return write_to(fopen(path, "we"), data) || cannot_write(path);
}
