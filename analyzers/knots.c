/*
 * Finds the ranks that can never go on, and among them those that hold up the rest. Every stuck
 * rank is first taken to be doomed; then whoever could be released by a rank that is not, is not.
 * Dead ranks count as free, so that what is left owes nothing to a death.
 */
#include "analyzers/scene.h"

bool vs_is_hopeless(const struct vs_scene *scene, const struct vs_need *need)
{
	size_t lost_causes = 0;

	if (need->loose)
		return false;
	VS_EACH(process, need->from.all)
		lost_causes += vs_cannot_go_on(vs_actor_of(scene, *process));
	return need->any ? lost_causes == need->from.all.len : lost_causes > 0;
}

static bool can_end(const struct vs_scene *scene, const struct vs_actor *actor,
		    const struct vs_wait *wait)
{
	size_t needs = 0, hopeless = 0;

	VS_EACH(need, actor->needs) {
		needs += need->wait == wait;
		hopeless += need->wait == wait && vs_is_hopeless(scene, need);
	}
	return !hopeless || (wait->any && (hopeless < needs || wait->call->hidden));
}

static void find_doomed(struct vs_scene *scene)
{
	VS_EACH(actor, scene->actors)
		actor->doomed = actor->stuck && !actor->free_thread && !actor->done;
	for (bool changed = true; changed;) {
		changed = false;
		VS_EACH(actor, scene->actors) {
			VS_EACH(wait, actor->waits.all) {
				if (actor->doomed && can_end(scene, actor, wait)) {
					actor->doomed = false;
					changed = true;
				}
			}
		}
	}
}

/* Tarjan's strongly connected components, over the doomed ranks. */
struct node {
	size_t order, lowest; /* from 1 */
	bool on_stack, waits_on_others;
};

struct search {
	struct vs_scene *scene;
	struct node *nodes;
	VS_ARRAY(size_t) stack;
	size_t visited;
};

static void close_component(struct search *search, size_t root)
{
	struct vs_processes knot = { 0 };
	bool is_bystander = false;
	size_t member;

	do {
		member = search->stack.at[--search->stack.len];
		search->nodes[member].on_stack = false;
		is_bystander |= search->nodes[member].waits_on_others;
		vs_processes_add(&knot, search->scene->actors.at[member].process);
	} while (member != root);
	vs_processes_settle(&knot);
	if (is_bystander)
		vs_processes_clear(&knot);
	else
		VS_PUSH(search->scene->knots, knot);
}

static void visit(struct search *search, size_t index)
{
	const struct vs_scene *scene = search->scene;
	struct node *node = &search->nodes[index];

	node->order = node->lowest = ++search->visited;
	node->on_stack = true;
	VS_PUSH(search->stack, index);
	VS_EACH(need, scene->actors.at[index].needs) {
		if (!vs_is_hopeless(scene, need))
			continue;
		VS_EACH(process, need->from.all) {
			const struct vs_actor *other = vs_actor_of(scene, *process);
			struct node *next = &search->nodes[other - scene->actors.at];

			if (!other->doomed)
				continue;
			if (!next->order)
				visit(search, (size_t)(other - scene->actors.at));
			if (!next->on_stack)
				node->waits_on_others = true;
			else if (next->lowest < node->lowest)
				node->lowest = next->lowest;
		}
	}
	if (node->lowest == node->order)
		close_component(search, index);
}

void vs_find_knots(struct vs_scene *scene)
{
	struct search search = { .scene = scene,
				 .nodes = vs_alloc(scene->actors.len, sizeof(struct node)) };

	find_doomed(scene);
	for (size_t i = 0; i < scene->actors.len; i++)
		if (scene->actors.at[i].doomed && !search.nodes[i].order)
			visit(&search, i);
	free(search.stack.at);
	free(search.nodes);
}
