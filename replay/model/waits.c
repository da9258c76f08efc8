#include "replay/model/waits.h"

#include "replay/model/layer.h"
#include "replay/model/processes.h"
#include "replay/model/samples.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

static int by_time(const void *a, const void *b)
{
	const struct vs_wait *p = a, *q = b;

	return VS_COMPARE(p->is_inner, q->is_inner) ?: VS_COMPARE(p->at.time, q->at.time);
}

/* It is made from inside a library, by a thread that waits in one. */
static bool is_inner(const struct vs_waits *waits, const struct vs_wait *wait)
{
	VS_EACH(outer, waits->all)
		if (outer->is_followed && !vs_is_followed(wait) &&
		    (!wait->thread || wait->thread == outer->thread))
			return vs_site_of(&wait->at).inside != NULL;
	return false;
}

void vs_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	waits->all.len = 0;
	VS_TELL_LAYERS(waits, waits, process, time);
	vs_add_sampled_waits(waits, process);
	VS_EACH(wait, waits->all)
		wait->is_inner = is_inner(waits, wait);
	VS_SORT(waits->all, by_time);
}

static bool has_exited(const struct vs_thread *thread)
{
	return thread->captured.process && thread->state == 'Z';
}

/* A library's own threads have no line of the program's. */
static int likeness_to_main(const struct vs_thread *thread)
{
	if (!thread->captured.process || !thread->captured.site)
		return 0;
	return vs_site_of(&thread->captured).line ? 2 + (thread->state == 'R') : 1;
}

const struct vs_thread *vs_first_thread(const struct vs_process *process)
{
	const struct vs_thread *best = vs_map_get(&process->threads, VS_KEY(process->pid));

	if (!best || !has_exited(best))
		return best;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (likeness_to_main(thread) > likeness_to_main(best))
			best = thread;
	return best;
}

const struct vs_thread *vs_main_thread(const struct vs_process *process)
{
	const struct vs_thread *best = vs_map_get(&process->threads, VS_KEY(process->pid));

	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (thread->last_call.process && !has_exited(thread) &&
		    (!best || has_exited(best) || thread->returned > best->returned))
			best = thread;
	return best;
}

bool vs_is_passive(const struct vs_thread *thread)
{
	return has_exited(thread) || (thread->captured.process && thread->on_futex);
}

const char *vs_wait_name(struct vs_pool *pool, const struct vs_wait *wait)
{
	return wait->at.in_call ? vs_call_name(pool, &wait->at) : wait->name;
}

const char *vs_wait_text(struct vs_pool *pool, const struct vs_wait *wait)
{
	const char *awaited =
		wait->layer->awaited_text ? wait->layer->awaited_text(pool, wait) : NULL;

	return vs_text(pool, "%s %s%s", wait->polls ? "polling" : "in", vs_wait_name(pool, wait),
		       awaited ?: "");
}

struct vs_mark vs_wait_mark(const struct vs_wait *wait)
{
	struct vs_mark mark = wait->at;
	const char *line = vs_site_of(&mark).line, *captured;

	if (!wait->thread || !wait->thread->captured.process)
		return mark;
	captured = vs_site_of(&wait->thread->captured).line;
	/* A call from a header's helper, say, is better placed by the whole stack. */
	if (captured && (!line || !wait->polls || !strcmp(line, captured)))
		mark.site = wait->thread->captured.site;
	return mark;
}

const char *vs_need_call(const struct vs_need *need)
{
	return need->call ?: vs_function_name(&need->at);
}

size_t vs_count_others(const struct vs_need *need)
{
	const struct vs_processes *ranks = &need->from->ranks;

	return ranks->all.len -
	       (need->from->what && vs_processes_has(ranks, need->wait->at.process));
}

static void free_suppliers(void *suppliers)
{
	vs_processes_clear(&((struct vs_suppliers *)suppliers)->ranks);
	free(suppliers);
}

void vs_needs_clear(struct vs_needs *needs)
{
	free(needs->all.at);
	vs_map_clear(&needs->suppliers, free_suppliers);
	vs_pool_clear(&needs->pool);
}

struct vs_suppliers *vs_suppliers_of(struct vs_needs *needs, const void *owner, unsigned part,
				     bool *is_new)
{
	size_t count = vs_map_count(&needs->suppliers);
	struct vs_suppliers *suppliers = vs_map_ensure(
		&needs->suppliers, VS_KEY((uintptr_t)owner, part), sizeof(*suppliers));

	*is_new = vs_map_count(&needs->suppliers) > count;
	if (*is_new)
		suppliers->number = count;
	return suppliers;
}

void vs_add_supplier(struct vs_suppliers *suppliers, const struct vs_process *process)
{
	if (process && process->wrapped)
		suppliers->wrapped = process;
	if (!process || !process->is_rank) {
		suppliers->has_strangers = true;
		return;
	}
	vs_processes_add(&suppliers->ranks, process);
	suppliers->intact_since = MAX(suppliers->intact_since, process->intact_since);
}

const struct vs_suppliers *vs_only_supplier(struct vs_needs *needs,
					    const struct vs_process *process)
{
	bool is_new;
	struct vs_suppliers *suppliers = vs_suppliers_of(needs, process, 0, &is_new);

	if (is_new)
		vs_add_supplier(suppliers, process);
	return suppliers;
}

const struct vs_suppliers *vs_any_supplier(struct vs_needs *needs, const struct vs_job *job)
{
	bool is_new;
	struct vs_suppliers *suppliers = vs_suppliers_of(needs, job, 0, &is_new);

	if (!is_new)
		return suppliers;
	suppliers->what = "something from any rank";
	VS_EACH_RANK(process, job)
		vs_add_supplier(suppliers, process);
	return suppliers;
}

const char *vs_descriptor_call(const struct vs_thread *thread)
{
	const char *call = vs_site_of(&thread->captured).inside;

	return call && !fnmatch("*(_)?(e)@(poll|ppoll|select|pselect)?(_*)", call, FNM_EXTMATCH)
		       ? call + strspn(call, "_")
		       : NULL;
}

/* A runtime's own threads wait for events all their lives, and never call it. */
bool vs_is_blocked_in(const struct vs_thread *thread, const struct vs_layer *layer)
{
	const struct vs_process *process = thread->blocked.process;

	if (!process || thread->blocked_layer != layer || thread->blocked.is_nested)
		return false;
	return !process->runtime.init.process || process->runtime.finalized ||
	       thread->last_call.process;
}
