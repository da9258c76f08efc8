#include "record/lttng/streams.h"

#include "format/layout.h"
#include "format/sums.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct survey {
	off_t size, whole;
	uint64_t until;
	bool has_events;
};

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

glob_t vs_list_paths(const char *pattern)
{
	glob_t paths = { 0 };

	if (!glob(pattern, GLOB_NOSORT, NULL, &paths))
		qsort(paths.gl_pathv, paths.gl_pathc, sizeof(*paths.gl_pathv), by_version);
	return paths;
}

static struct survey survey_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct survey survey = { 0 };
	struct vs_packet packet;

	if (fd < 0)
		return survey;
	survey.size = lseek(fd, 0, SEEK_END);
	while (vs_read_packet(fd, survey.whole, survey.size, &packet)) {
		survey.whole += (off_t)(packet.packet_size / 8);
		survey.until = packet.timestamp_end;
		survey.has_events |= packet.content_size / 8 > sizeof(packet);
	}
	close(fd);
	return survey;
}

uint64_t vs_written_until(const char *path)
{
	return survey_file(path).until;
}

uint64_t vs_channel_written_until(const char *channel)
{
	char pattern[PATH_MAX];
	struct survey last = { 0 };
	glob_t files;

	snprintf(pattern, sizeof(pattern), VS_EVENTS_PREFIX "*" VS_CTF_FOLDER "/%s_0_*", channel);
	files = vs_list_paths(pattern);
	for (size_t i = files.gl_pathc; i-- && !last.has_events;)
		last = survey_file(files.gl_pathv[i]);
	globfree(&files);
	return last.has_events ? last.until : 0;
}

/* Names end in the stream's number and the file's. */
static bool is_same_stream(const char *a, const char *b)
{
	return !strncmp(a, b, (size_t)(strrchr(a, '_') + 1 - a));
}

/* Only a stream's last files can be torn or empty. Returns whether any has events. */
static bool mend_streams(const char *ctf)
{
	char pattern[PATH_MAX];
	glob_t files = vs_list_paths(vs_path(pattern, ctf, "*_*_*"));
	const char *sound = NULL;

	for (size_t i = files.gl_pathc; i--;) {
		const char *path = files.gl_pathv[i];
		struct survey survey;

		if (sound && is_same_stream(sound, path))
			continue;
		survey = survey_file(path);
		if (survey.has_events &&
		    (survey.whole == survey.size || !truncate(path, survey.whole)))
			sound = path;
		else
			unlink(path);
	}
	globfree(&files);
	return sound;
}

/* LTTng makes them with a mode of its own, and root's drainer as another user. */
static int make_private(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if (status->st_uid != geteuid())
		(void)!lchown(path, geteuid(), (gid_t)-1);
	if (type != FTW_SL)
		chmod(path, type == FTW_D ? 0700 : 0600);
	return 0;
}

int vs_finish_session_folder(const char *folder)
{
	char pattern[PATH_MAX], path[PATH_MAX];
	struct stat metadata = { 0 };
	const char *ctf;
	int error = 0;
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s" VS_CTF_FOLDER, folder);
	found = vs_list_paths(pattern);
	ctf = found.gl_pathc ? *found.gl_pathv : "";
	nftw(folder, make_private, 8, FTW_PHYS);
	stat(vs_path(path, ctf, VS_METADATA), &metadata);
	/* It would not agree with a mended stream, and readers do without. */
	vs_remove_tree(vs_path(path, ctf, "index"));
	/* Without either, babeltrace2 would refuse the whole trace. */
	if (metadata.st_size && mend_streams(ctf))
		error = vs_write_sums(ctf);
	else
		vs_remove_tree(folder);
	globfree(&found);
	return error;
}
