#include "format/layout.h"

#include <unistd.h>

#define CTF_MAGIC 0xc1fc1fc1U

bool vs_read_packet(int fd, off_t offset, off_t file_size, struct vs_packet *packet)
{
	return pread(fd, packet, sizeof(*packet), offset) == sizeof(*packet) &&
	       packet->magic == CTF_MAGIC && packet->content_size / 8 >= sizeof(*packet) &&
	       packet->content_size <= packet->packet_size && offset < file_size &&
	       packet->packet_size / 8 <= (uint64_t)(file_size - offset);
}
