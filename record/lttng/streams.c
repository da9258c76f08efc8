#include "record/lttng/streams.h"

#include "format/layout.h"
#include "record/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const vs_channels[VS_CHANNELS] = { VS_SETUP_CHANNEL, VS_TRAFFIC_CHANNEL };

static void count_packet(struct vs_stream_survey *survey, const struct vs_packet *packet)
{
	survey->first = survey->packets++ ? MIN(survey->first, packet->seq_num) : packet->seq_num;
	survey->end = MAX(survey->end, packet->seq_num + 1);
	survey->largest = MAX(survey->largest, packet->packet_size / 8);
	survey->discarded = MAX(survey->discarded, packet->events_discarded);
	survey->has_events |= packet->content_size / 8 > sizeof(*packet);
}

static void survey_file(struct vs_stream_survey *survey, const char *path, bool mend)
{
	int fd = open(path, (mend ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	struct vs_packet packet;
	off_t size, offset = 0;

	if (fd < 0)
		return;
	size = lseek(fd, 0, SEEK_END);
	for (; vs_read_packet(fd, offset, size, &packet); offset += (off_t)(packet.packet_size / 8))
		count_packet(survey, &packet);
	if (mend) {
		fchmod(fd, 0600);
		if (!offset || (offset < size && ftruncate(fd, offset)))
			remove(path);
	}
	close(fd);
}

struct vs_stream_survey vs_survey_stream(const char *folder, const char *channel, bool mend)
{
	struct vs_stream_survey survey = { 0 };
	DIR *files = opendir(folder);
	char path[PATH_MAX];

	for (const char *name; (name = vs_next_name(files));)
		if (!strncmp(name, channel, strlen(channel)))
			survey_file(&survey, vs_path(path, folder, name), mend);
	vs_close_folder(files);
	return survey;
}
