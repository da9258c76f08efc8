/* teardown-refused, and the objects that a refused teardown or none at all has leaked. */
#include "analyzers/verbs/refused.h"

#include <errno.h>

/* Fewer from one line are no leak, nor are as many as a few for each rank. */
#define MANY 64
#define MANY_FOR_A_RANK 8

static const struct vs_object *target_of(const struct vs_refusal *refusal)
{
	return vs_map_get(&vs_verbs(refusal->at.process)->objects,
			  VS_KEY(refusal->as.destroy.object));
}

/* "ibv_destroy_cq failed with EBUSY, as 1 QP still used the CQ". */
static const char *cite_busy(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_object *target = target_of(refusal);
	struct vs_objects users =
		refusal->users.count ? refusal->users
				     : vs_users_of(refusal->at.process, refusal->as.destroy.object);
	const char *noun = target ? vs_object_noun(target->made_by) : "object";
	struct vs_pool *pool = finding->pool;

	vs_cite(finding, &refusal->at, refusal->call, "failed: Device or resource busy");
	if (!users.count)
		return vs_text(pool, "%s failed with EBUSY, as something still used the %s",
			       refusal->call, noun);
	VS_CITE(finding, &users.first.made, vs_object_maker(users.first.made_by),
		"still uses the %s", noun);
	return vs_text(pool, "%s failed with EBUSY, as %s still used the %s", refusal->call,
		       vs_counted(pool, (int64_t)users.count, vs_object_noun(users.first.made_by)),
		       noun);
}

/* The process's first that no later call made good, of objects of this type or with 0 of any. */
static const struct vs_refusal *first_busy(const struct vs_process *process,
					   enum vs_event_id made_by)
{
	VS_EACH_VALUE(struct vs_refusal, refusal, vs_verbs(process)->refusals)
		if (refusal->id == VS_EV_destroy && target_of(refusal) &&
		    (!made_by || target_of(refusal)->made_by == made_by))
			return refusal;
	return NULL;
}

void vs_word_refused_teardown(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_refusal *first = first_busy(refusal->at.process, 0);

	finding->kind = VS_TEARDOWN_REFUSED;
	VS_SAY(finding, "on %s, %s", refusal->at.process->name, cite_busy(finding, refusal));
	if (first && first != refusal)
		VS_SAY(finding, "%s; before that, %s", finding->summary, cite_busy(finding, first));
	finding->advice =
		"destroy objects in the reverse order of their making: QPs before their CQs and "
		"SRQ, and regions before their PD; check what each call returns";
	/* It may have been on its way out anyway, and a failure makes programs clean up in a hurry.
	 */
	finding->reacts = VS_TO_JOB;
	vs_doubt(finding, true);
}

bool vs_word_leak(struct vs_node *finding, const struct vs_refusal *refusal)
{
	const struct vs_process *process = refusal->at.process;
	const char *noun = vs_object_noun(refusal->id);
	struct vs_pool *pool = finding->pool;
	size_t all = 0;
	struct vs_objects most = vs_most_made(process, refusal->id, &all);
	const struct vs_refusal *busy = first_busy(process, refusal->id);

	if (!noun || most.count < MANY || 2 * most.count < all ||
	    most.count <= MANY_FOR_A_RANK * finding->graph->state->ranks.len ||
	    (refusal->error != ENOMEM && refusal->error != ENOSPC && refusal->error != EMFILE &&
	     refusal->error != EAGAIN))
		return false;
	finding->kind = VS_SETUP_EXHAUSTED;
	VS_CITE(finding, &most.first.made, vs_object_maker(refusal->id),
		"the first of %s made here and never destroyed",
		vs_counted(pool, (int64_t)most.count, noun));
	VS_SAY(finding, "%s ran out of %ss: it held %zu, and %zu of them came from %s",
	       process->name, noun, all, most.count,
	       vs_placed(pool, vs_object_maker(refusal->id), &most.first.made));
	finding->advice = vs_text(
		pool, "destroy each %s that is no longer needed, on the paths of errors too", noun);
	if (busy) {
		finding->kind = VS_TEARDOWN_REFUSED;
		finding->summary = vs_join(pool, finding->summary, "; ", cite_busy(finding, busy));
		finding->advice = "destroy what uses an object before the object, and check what "
				  "the call returns";
	}
	vs_doubt(finding, true);
	return true;
}
