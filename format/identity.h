/* What tells one run from another. The manifest and each host's heartbeat state it. */
#ifndef VS_FORMAT_IDENTITY_H
#define VS_FORMAT_IDENTITY_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#define VS_RUN_SIZE 33
#define VS_HOST_SIZE (HOST_NAME_MAX + 1)

struct vs_identity {
	char run[VS_RUN_SIZE];

	/* Inside a launcher, hosts that share no folder name the run apart, and have only these. */
	bool launched;
	char job[128]; /* the launcher's name for it, or "" */
	int ranks;     /* or -1 */
	json_int_t
		instance; /* tells launches of one name apart, where the launcher lets us; or 0 */
	/* Without a name: the process that started the ranks of one host. */
	char host[VS_HOST_SIZE];
	json_int_t launcher, launcher_started;
	json_int_t server; /* stands for that host's PMIx server, if nothing else tells; or 0 */
};

void vs_read_identity(struct vs_identity *identity, const json_t *document);
void vs_add_identity(json_t *document, const struct vs_identity *identity);

bool vs_same_job(const struct vs_identity *a, const struct vs_identity *b);

#endif
