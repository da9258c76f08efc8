/* What a member's work still lacks, and which ranks that is up to. */
#include "replay/layers/nccl/layer.h"
#include "replay/model/processes.h"
#include "tracepoints/schema.h"

#include <sys/param.h>

/* Whether the trace shows that the member has not come as far as `number`. Either may be NULL. */
static bool is_behind(const struct vs_nccl_member *member, const struct vs_nccl_sequence *sequence,
		      uint32_t number)
{
	const struct vs_process *process = member ? member->made.process : NULL;

	if (!process || process->untraced || (sequence && sequence->called >= number))
		return false;
	return !vs_has_gaps(process) || (sequence && sequence->seen >= process->intact_since);
}

static bool lacks_collective(const struct vs_nccl_member *member, uint32_t number)
{
	return member && is_behind(member, &member->collectives, number);
}

static bool lacks_split(const struct vs_nccl_member *member, uint32_t number)
{
	return member->splits < number;
}

/* Of the members of `own`'s communicator. All of them ask the same, so the answer is kept. */
static bool is_anyone(const struct vs_nccl_member *own,
		      bool (*lacks)(const struct vs_nccl_member *member, uint32_t number),
		      uint32_t number)
{
	uint64_t now = own->made.process->job->changes + 1;
	struct {
		uint64_t as_of;
		bool is_so;
	} *answer = vs_map_ensure(&own->comm->laggards, VS_KEY((uintptr_t)lacks, number),
				  sizeof(*answer));

	if (answer->as_of == now)
		return answer->is_so;
	answer->as_of = now;
	VS_EACH_MEMBER(member, own->comm)
		if (lacks(member, number))
			return answer->is_so = true;
	return answer->is_so = false;
}

/* Whether it is seen to be held up. If not, it may have finished by way of NCCL's buffers. */
static bool is_under_way(const struct vs_nccl_op *op)
{
	VS_EACH_VALUE(struct vs_nccl_step, step, op->member->steps)
		if (step->op.id == op->id || (!step->op.id && step->op.function == op->function &&
					      (!vs_nccl_is_message(op) || step->peer == op->peer)))
			return true;
	return !op->is_accepted;
}

/* Whether it only takes from its peer, or only gives. Neither holds for one that needs all. */
static bool takes_from_peer(const struct vs_nccl_op *op)
{
	return op->function == VS_NCCL_RECV ||
	       ((op->function == VS_NCCL_BROADCAST || op->function == VS_NCCL_SCATTER) &&
		op->peer != op->member->rank);
}

static bool only_gives(const struct vs_nccl_op *op)
{
	if (op->function == VS_NCCL_BROADCAST || op->function == VS_NCCL_SCATTER)
		return op->peer == op->member->rank;
	if (op->function == VS_NCCL_REDUCE || op->function == VS_NCCL_GATHER)
		return op->peer != op->member->rank;
	return op->function == VS_NCCL_SEND || op->function == VS_NCCL_UNHOOKED;
}

/* Its `op` is NULL if no missing call holds that one up. */
static struct vs_nccl_lack lack_of(const struct vs_nccl_op *op)
{
	const struct vs_nccl_member *member = op->member, *peer = vs_nccl_peer(member, op->peer);
	struct vs_nccl_lack lack = { VS_NCCL_LACKS_CALLS, member, op, NULL, true }, none = { 0 };
	enum vs_nccl_function counterpart =
		op->function == VS_NCCL_SEND ? VS_NCCL_RECV : VS_NCCL_SEND;

	if (only_gives(op) && !is_under_way(op))
		return none;
	if (vs_nccl_is_message(op))
		return is_behind(peer, vs_nccl_flow(peer, counterpart, member->rank), op->number)
			       ? lack
			       : none;
	if (takes_from_peer(op) && lacks_collective(peer, op->number))
		return lack;
	if (takes_from_peer(op) && !is_under_way(op))
		return none;
	lack.needs_only_peer = false;
	return is_anyone(member, lacks_collective, op->number) ? lack : none;
}

/* The oldest. Those after `last` do not count. */
static void add_missing_call(struct vs_nccl_lacks *lacks, const struct vs_nccl_sequence *sequence,
			     uint32_t last)
{
	struct vs_nccl_lack oldest = { 0 };

	VS_EACH_VALUE(struct vs_nccl_op, op, sequence->ops) {
		struct vs_nccl_lack lack;

		if (op->number > last)
			continue;
		lack = lack_of(op);
		if (lack.op) {
			oldest = lack;
			last = op->number;
		}
	}
	if (oldest.op)
		VS_PUSH(lacks->all, oldest);
}

/* While one collective is under way anywhere, a member that has not called the next is not late. */
static void add_missing_calls(struct vs_nccl_lacks *lacks, const struct vs_nccl_member *member)
{
	uint32_t last = UINT32_MAX;

	VS_EACH_VALUE(struct vs_nccl_tally, steps, member->comm->steps_by_number)
		last = MIN(last, steps->number);
	add_missing_call(lacks, &member->collectives, last);
	VS_EACH_VALUE(struct vs_nccl_sequence, flow, member->flows)
		add_missing_call(lacks, flow, UINT32_MAX);
}

/* The oldest for each peer. */
static void add_steps(struct vs_nccl_lacks *lacks, const struct vs_nccl_member *member)
{
	VS_LOCAL_MAP(peers);

	VS_EACH_VALUE(struct vs_nccl_step, step, member->steps)
		if (!vs_map_put(&peers, VS_KEY(step->peer), step))
			VS_PUSH(lacks->all, (struct vs_nccl_lack){ VS_NCCL_LACKS_DATA, member,
								   &step->op, step, true });
}

static bool lacks_members(const struct vs_nccl_member *member)
{
	if (!member->parent)
		return member->comm &&
		       vs_map_count(&member->comm->members) < (size_t)member->comm->size;
	return member->parent->comm && is_anyone(member->parent, lacks_split, member->split);
}

/* A framework's watchdog aborts the communicator that it has waited on, and then the process. */
static bool is_in_use(const struct vs_nccl_member *member)
{
	const struct vs_process *process = member->made.process;

	return !member->ended.process ||
	       (member->ended_by != VS_NCCL_DESTROY && process->progress <= member->ended.time &&
		(process->ending.said.process || process->ending.time != VS_NEVER));
}

void vs_nccl_find_lacks(struct vs_nccl_lacks *lacks, const struct vs_nccl_member *member)
{
	size_t before = lacks->all.len;

	if (!is_in_use(member))
		return;
	if (!member->is_ready && lacks_members(member))
		VS_PUSH(lacks->all,
			(struct vs_nccl_lack){ VS_NCCL_LACKS_MEMBERS, .member = member });
	if (member->comm && !member->comm->is_unsure)
		add_missing_calls(lacks, member);
	if (lacks->all.len == before)
		add_steps(lacks, member);
}

const struct vs_mark *vs_nccl_call_of(const struct vs_nccl_lack *lack)
{
	if (!lack->op)
		return &lack->member->made;
	if (lack->op->at.process)
		return &lack->op->at;
	return lack->step->at.process == lack->member->made.process ? &lack->step->at
								    : &lack->member->thread->latest;
}

const char *vs_nccl_function_of(const struct vs_nccl_lack *lack)
{
	unsigned function = lack->op ? lack->op->function : lack->member->made_by;

	return function == VS_NCCL_UNHOOKED ? "an operation of NCCL"
					    : vs_nccl_function_name(function);
}

/* A wait's `object` is the member, or NULL for a thread that is in a call. */
void vs_nccl_lacks_of(struct vs_nccl_lacks *lacks, const struct vs_wait *wait)
{
	VS_EACH_MEMBER(member, vs_nccl(wait->at.process))
		if (wait->object ? member == wait->object : member->thread == wait->thread)
			vs_nccl_find_lacks(lacks, member);
}

/* A thread that is in another call waits for that. Any other is taken to wait for its stream. */
static void add_enqueued(struct vs_waits *waits, const struct vs_nccl_member *member)
{
	VS_FREED struct vs_nccl_lacks lacks = { 0 };
	struct vs_wait wait = { .layer = &vs_nccl_layer,
				.thread = member->thread,
				.object = member };

	if (vs_present_call(member->thread) || vs_nccl_thread(member->thread)->call.process)
		return;
	vs_nccl_find_lacks(&lacks, member);
	if (!lacks.all.len)
		return;
	wait.at = *vs_nccl_call_of(lacks.all.at);
	wait.at.process = member->made.process;
	wait.name = vs_nccl_function_of(lacks.all.at);
	if (!wait.at.is_nested)
		VS_PUSH(waits->all, wait);
}

void vs_nccl_find_waits(struct vs_waits *waits, const struct vs_process *process, int64_t time)
{
	VS_EACH_VALUE(struct vs_thread, thread, process->threads) {
		const struct vs_nccl_thread *own = vs_nccl_thread(thread);

		if (own->call.process && !own->call.is_nested)
			VS_PUSH(waits->all,
				(struct vs_wait){ .at = own->call,
						  .layer = &vs_nccl_layer,
						  .thread = thread,
						  .name = vs_nccl_function_name(own->function) });
	}
	VS_EACH_MEMBER(member, vs_nccl(process))
		add_enqueued(waits, member);
}

/* Nothing says who was meant, unless just as many ranks are outside it as members are missing. */
static void add_outsiders(struct vs_suppliers *suppliers, const struct vs_nccl_member *member)
{
	const struct vs_nccl_comm *comm = member->comm;
	VS_LOCAL_MAP(inside);

	VS_EACH_MEMBER(other, comm)
		vs_map_put(&inside, VS_KEY(other->made.process->number), other);
	VS_EACH_RANK(process, member->made.process->job)
		if (!vs_map_get(&inside, VS_KEY(process->number)))
			vs_add_supplier(suppliers, process);
	suppliers->has_strangers =
		suppliers->ranks.all.len != (size_t)comm->size - vs_map_count(&comm->members);
	if (suppliers->has_strangers)
		vs_processes_clear(&suppliers->ranks);
}

/* All who lack the same get the same set. */
static const struct vs_suppliers *suppliers_of(struct vs_needs *needs,
					       const struct vs_nccl_lack *lack)
{
	const struct vs_nccl_member *member = lack->member, *peer;
	bool is_split = !lack->op && member->parent, is_new;
	const struct vs_nccl_comm *comm = is_split ? member->parent->comm : member->comm;
	uint32_t number = lack->op ? lack->op->number : is_split ? member->split : 0;
	struct vs_suppliers *suppliers;

	if (lack->op && lack->needs_only_peer) {
		peer = vs_nccl_peer(member, lack->step ? lack->step->peer : lack->op->peer);
		return vs_only_supplier(needs, peer ? peer->made.process : NULL);
	}
	suppliers = vs_suppliers_of(needs, lack->op ? &comm->collectives : &comm->members, number,
				    &is_new);
	if (!is_new)
		return suppliers;
	suppliers->what = vs_nccl_lack_name(&needs->pool, lack);
	if (!lack->op && !is_split)
		add_outsiders(suppliers, member);
	VS_EACH_MEMBER(other, comm)
		if (lack->op ? lacks_collective(other, number) : lacks_split(other, number))
			vs_add_supplier(suppliers, other->made.process);
	vs_processes_settle(&suppliers->ranks);
	return suppliers;
}

/* Every need is `loose`: another thread may make the call, and a stream may run in any order. */
void vs_nccl_find_needs(struct vs_needs *needs, const struct vs_wait *wait)
{
	VS_FREED struct vs_nccl_lacks lacks = { 0 };

	vs_nccl_lacks_of(&lacks, wait);
	VS_EACH(lack, lacks.all) {
		struct vs_need need = { .wait = wait,
					.at = wait->at,
					.from = suppliers_of(needs, lack),
					.loose = true };

		VS_PUSH(needs->all, need);
	}
}
