/* Sets the ranks' cards side by side: what most of them get, who differs, and who has a problem. */
#include "inspect/doctor/checkup.h"
#include "replay/model/names.h"
#include "replay/model/processes.h"

#include <string.h>

#define MAX_HOSTS_NAMED 3

enum { DEVICES = VS_LIMITS, ACTIVE_PORTS, MTU, SETTINGS, FACTS };

struct comparison {
	struct vs_checkup *checkup;
	struct vs_pool *pool;
	const struct vs_card *cards;
	size_t count;
	struct vs_process *ranks; /* stand-ins, by which a set of ranks gets its usual name */
};

/* Ranks of which the same is said. */
struct group {
	struct vs_processes ranks;
	struct vs_problem said;
};

typedef struct vs_problem say_fn(struct vs_pool *pool, const struct vs_card *card);

static void join(const struct comparison *c, struct vs_map *groups, size_t rank,
		 struct vs_problem said)
{
	const char *fix = said.fix ?: "";
	struct group *group = vs_map_ensure(
		groups,
		VS_KEY(vs_digest(said.text, strlen(said.text)), vs_digest(fix, strlen(fix))),
		sizeof(*group));

	group->said = said;
	vs_processes_add(&group->ranks, &c->ranks[rank]);
}

static void free_group(void *group)
{
	vs_processes_clear(&((struct group *)group)->ranks);
	free(group);
}

static json_t *numbers(const struct group *group)
{
	json_t *list = json_array();

	VS_EACH(rank, group->ranks.all)
		json_array_append_new(list, json_integer((*rank)->rank));
	return list;
}

/* "ranks 4-7 on node2". */
static const char *who(const struct comparison *c, struct group *group)
{
	struct vs_map hosts = { 0 };
	const char *list = NULL;

	VS_EACH(rank, group->ranks.all) {
		const char *host = c->cards[(*rank)->rank].host;

		if (*host && !vs_map_put(&hosts, VS_KEY(vs_digest(host, strlen(host))), group) &&
		    vs_map_count(&hosts) <= MAX_HOSTS_NAMED)
			list = vs_join(c->pool, list, ", ", host);
	}
	if (vs_map_count(&hosts) > MAX_HOSTS_NAMED)
		list = vs_text(c->pool, "%s and %zu more", list,
			       vs_map_count(&hosts) - MAX_HOSTS_NAMED);
	vs_map_clear(&hosts, NULL);
	return vs_join(c->pool, vs_ranks_name(c->pool, &group->ranks), " on ", list);
}

static void add_problem(const struct comparison *c, struct group *group)
{
	struct vs_problem problem = group->said;

	problem.text =
		vs_join(c->pool, group->ranks.all.len == c->count ? "every rank" : who(c, group),
			": ", problem.text);
	json_object_set_new(vs_add_problem(c->checkup, problem), "ranks", numbers(group));
}

static void add_problems(const struct comparison *c, say_fn *say, size_t first)
{
	struct vs_map groups = { 0 };

	for (size_t rank = first; rank < c->count; rank++) {
		struct vs_problem said = say(c->pool, &c->cards[rank]);

		if (said.kind && c->cards[rank].is_heard)
			join(c, &groups, rank, said);
	}
	VS_EACH_VALUE(struct group, group, groups)
		add_problem(c, group);
	vs_map_clear(&groups, free_group);
}

static const char *fact_text(struct vs_pool *pool, const struct vs_card *card, int fact)
{
	if (fact < VS_LIMITS)
		return vs_limit_text(pool, fact, card->limits[fact]);
	if (fact == SETTINGS)
		return vs_settings_text(pool, card->settings) ?: "none";
	return vs_text(pool, "%d",
		       fact == MTU	 ? card->mtu
		       : fact == DEVICES ? card->devices
					 : card->active_ports);
}

static struct vs_limit_info fact_info(int fact, const char **fix)
{
	static const struct {
		const char *key, *name, *fix;
	} others[] = {
		{ "devices", "RDMA devices",
		  "run 'verbscope doctor' on that host, to see its devices" },
		{ "active_ports", "active ports",
		  "run 'verbscope doctor' on that host, to see its ports" },
		{ "mtu", "active MTU",
		  "give all hosts' interfaces one MTU; where the two ends of a connection "
		  "disagree, long messages fail" },
		{ "settings", "traffic is hidden by", "give all ranks the same environment" },
	};

	*fix = fact < VS_LIMITS
		       ? "give all ranks one limit; each inherits it from the daemon or login "
			 "shell that starts it on its host"
		       : others[fact - VS_LIMITS].fix;
	return fact < VS_LIMITS ? vs_limits[fact]
				: (struct vs_limit_info){ .key = others[fact - VS_LIMITS].key,
							  .name = others[fact - VS_LIMITS].name };
}

/* Returns the first rank that has the most common value. */
static size_t compare(const struct comparison *c, int fact, json_t *differences)
{
	const char *fix;
	struct vs_limit_info info = fact_info(fact, &fix);
	struct vs_map groups = { 0 };
	struct group *usual = NULL;
	size_t example;

	for (size_t rank = 0; rank < c->count; rank++)
		if (c->cards[rank].is_heard)
			join(c, &groups, rank,
			     (struct vs_problem){ "ranks-differ",
						  fact_text(c->pool, &c->cards[rank], fact), fix,
						  false });
	VS_EACH_VALUE(struct group, group, groups)
		if (!usual || group->ranks.all.len > usual->ranks.all.len)
			usual = group;
	if (!usual)
		return 0;
	VS_EACH_VALUE(struct group, group, groups) {
		if (group == usual)
			continue;
		json_array_append_new(differences,
				      json_pack("{s:s, s:o, s:s, s:s}", "what", info.key, "ranks",
						numbers(group), "value", group->said.text, "usual",
						usual->said.text));
		group->said.text =
			vs_text(c->pool, "%s %s, against %s on %s", info.name, group->said.text,
				usual->said.text, vs_ranks_name(c->pool, &usual->ranks));
		add_problem(c, group);
	}
	example = (size_t)usual->ranks.all.at[0]->rank;
	vs_map_clear(&groups, free_group);
	return example;
}

static struct vs_problem ports_problem(struct vs_pool *pool, const struct vs_card *card)
{
	return (struct vs_problem){ card->devices && !card->active_ports ? "no-active-port" : NULL,
				    "no port is active",
				    "run 'verbscope doctor' on that host, to see its ports", true };
}

static void add_unheard(const struct comparison *c, json_t *section)
{
	struct group unheard = {
		.said = { "ranks-unheard", "no answer came, so nothing was compared",
			  "start 'verbscope doctor' on every rank, with mpirun, with srun "
			  "--mpi=pmi2, or in a folder that all hosts share; --timeout waits "
			  "longer",
			  false }
	};

	for (size_t rank = 0; rank < c->count; rank++)
		if (!c->cards[rank].is_heard)
			vs_processes_add(&unheard.ranks, &c->ranks[rank]);
	json_object_set_new(section, "unheard", numbers(&unheard));
	if (unheard.ranks.all.len)
		add_problem(c, &unheard);
	vs_processes_clear(&unheard.ranks);
}

void vs_compare_ranks(struct vs_checkup *checkup, const struct vs_card *cards, size_t count)
{
	struct comparison c = { checkup, &checkup->pool, cards, count,
				vs_alloc(count, sizeof(struct vs_process)) };
	json_t *differences = json_array(), *section;
	struct vs_map hosts = { 0 };

	for (size_t rank = 0; rank < count; rank++) {
		vs_set_rank(&c.ranks[rank], (int)rank);
		if (cards[rank].is_heard)
			vs_map_put(&hosts,
				   VS_KEY(vs_digest(cards[rank].host, strlen(cards[rank].host))),
				   &c);
	}
	add_problems(&c, vs_memlock_problem, 0);
	add_problems(&c, vs_files_problem, 0);
	/* Rank 0 has told of these in full. */
	add_problems(&c, vs_trial_problem, 1);
	add_problems(&c, ports_problem, 1);
	for (int fact = 0; fact < FACTS; fact++) {
		size_t example = compare(&c, fact, differences);

		if (fact < VS_LIMITS)
			checkup->card.limits[fact] = cards[example].limits[fact];
	}
	section = json_pack("{s:I, s:I, s:o}", "ranks", (json_int_t)count, "hosts",
			    (json_int_t)vs_map_count(&hosts), "differences", differences);
	add_unheard(&c, section);
	json_object_set_new(checkup->document, "launch", section);
	json_object_set_new(checkup->document, "limits", vs_limits_json(&checkup->card));
	vs_map_clear(&hosts, NULL);
	free(c.ranks);
}
