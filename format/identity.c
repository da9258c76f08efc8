#include "format/identity.h"

#include "format/documents.h"

#include <string.h>

void vs_read_identity(struct vs_identity *identity, const json_t *document)
{
	const json_t *launch = json_object_get(document, "launch");
	json_int_t ranks = json_integer_value(json_object_get(launch, "ranks"));

	*identity = (struct vs_identity){
		.launched = launch != NULL,
		.ranks = ranks > INT_MAX ? INT_MAX : (int)(ranks < 1 ? -1 : ranks),
		.instance = json_integer_value(json_object_get(launch, "instance")),
		.server = json_integer_value(json_object_get(launch, "server")),
		.launcher = json_integer_value(json_object_get(launch, "launcher")),
		.launcher_started = json_integer_value(json_object_get(launch, "launcher_started")),
	};
	vs_copy_member(identity->run, sizeof(identity->run), document, "run");
	vs_copy_member(identity->job, sizeof(identity->job), launch, "job");
	vs_copy_member(identity->host, sizeof(identity->host), launch, "host");
}

void vs_add_identity(json_t *document, const struct vs_identity *identity)
{
	json_object_set_new(document, "run", json_string(identity->run));
	if (identity->launched)
		json_object_set_new(document, "launch",
				    json_pack("{s:o?, s:i, s:o?, s:I, s:I, s:I, s:I}", "job",
					      json_string(identity->job), "ranks", identity->ranks,
					      "host", json_string(identity->host), "launcher",
					      identity->launcher, "launcher_started",
					      identity->launcher_started, "instance",
					      identity->instance, "server", identity->server));
}

bool vs_same_job(const struct vs_identity *a, const struct vs_identity *b)
{
	if (!strcmp(a->run, b->run))
		return true;
	if (!a->launched || !b->launched || a->ranks != b->ranks || a->instance != b->instance ||
	    strcmp(a->job, b->job) != 0)
		return false;
	return strcmp(a->host, b->host) != 0 ||
	       (a->launcher == b->launcher && a->launcher_started == b->launcher_started);
}
