/* The variables that tune the transport. */
#include "base/environment.h"
#include "base/values.h"
#include "transport/rdma/net.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* An empty value counts as none. */
static const char *text_of(const char *variable)
{
	const char *text = getenv(variable);

	return text && *text ? text : NULL;
}

static uint64_t number_in(const char *variable, const char *text, uint64_t least, uint64_t most)
{
	uint64_t value;

	if (vs_parse_size(text, &value) || value < least || value > most)
		VS_DIE("%s needs a number from %" PRIu64 " to %" PRIu64 ", not '%s'", variable,
		       least, most, text);
	return value;
}

static int64_t setting(const char *variable, int64_t usual, uint64_t least, uint64_t most)
{
	const char *text = text_of(variable);

	return text ? (int64_t)number_in(variable, text, least, most) : usual;
}

void vs_read_settings(struct vs_settings *settings)
{
	const char *device = text_of(VS_ENV_MPI_DEVICE) ?: "", *colon = strchrnul(device, ':');
	const char *way = text_of(VS_ENV_MPI_CONNECT) ?: "qp";

	if (strcasecmp(way, "qp") && strcasecmp(way, "cm"))
		VS_DIE(VS_ENV_MPI_CONNECT " is 'qp' or 'cm', not '%s'", way);
	*settings = (struct vs_settings){
		.port = *colon ? (int)number_in(VS_ENV_MPI_DEVICE "'s port", colon + 1, 1, 255)
			       : -1,
		.gid_index = (int)setting(VS_ENV_MPI_GID_INDEX, -1, 0, 255),
		.uses_cm = !strcasecmp(way, "cm"),
		.eager = setting(VS_ENV_MPI_EAGER, 8 * VS_KIB, 128, VS_MIB),
		.receives = setting(VS_ENV_MPI_RECEIVES, 256, 4, 64 * VS_KIB),
		.sends = setting(VS_ENV_MPI_SENDS, 128, 2, 64 * VS_KIB),
		.credits = setting(VS_ENV_MPI_CREDITS, 32, 1, 4 * VS_KIB),
		.cache = setting(VS_ENV_MPI_CACHE, 1024 * VS_MIB, 0, 1ULL << 48),
	};
	snprintf(settings->device, sizeof(settings->device), "%.*s", (int)(colon - device), device);
}
