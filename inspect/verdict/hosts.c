/* The hosts that a rerun had better avoid. */
#include "inspect/output.h"
#include "inspect/verdict/verdict.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Not those that a program can bring about on any host, such as a lack of memory. */
static bool is_of_host(const struct vs_node *finding)
{
	return !finding->is_warning &&
	       (finding->kind == VS_PORT_DOWN || finding->kind == VS_HOST_LOST ||
		finding->kind == VS_FABRIC);
}

/* As Slurm knows a host, without its domain. The list is made for a command line. */
static const char *node_name(struct vs_pool *pool, const char *host)
{
	size_t length = strcspn(host, ".");

	if (!length || *host == '-' || host[strspn(host, NAME_LETTERS)])
		return NULL;
	return strspn(host, "0123456789") == length ? host
						    : vs_text(pool, "%.*s", (int)length, host);
}

void vs_print_guilty_hosts(struct vs_verdict *verdict)
{
	struct vs_pool *pool = &verdict->graph.pool;
	const char *list = NULL;
	VS_LOCAL_MAP(listed);

	if (!verdict->findings.len || !is_of_host(verdict->findings.at[0]))
		return;
	VS_EACH(finding, verdict->findings) {
		for (size_t i = 0; is_of_host(*finding) && i < (*finding)->ranks.all.len; i++) {
			const char *host = (*finding)->ranks.all.at[i]->host;
			const char *name = node_name(pool, host);

			if (vs_map_put(&listed, VS_KEY(vs_digest(host, strlen(host))), pool))
				continue;
			if (!name)
				vs_trouble("'%s' is no name for a list of hosts, and is left out",
					   host);
			list = vs_join(pool, list, ",", name);
		}
	}
	if (list)
		vs_print_line("%s", list);
}
