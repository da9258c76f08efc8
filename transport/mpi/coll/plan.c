#include "transport/mpi/library.h"

enum action { SEND, RECEIVE, WAIT, COPY, COMBINE, CALL };

struct step {
	enum action action;
	struct vs_data data, from;
	int peer;
	struct vs_envelope envelope;
	void (*function)(void *object, void *argument);
	void *object; /* the function's, or an operation */
	struct vs_request *started;
};

struct scratch {
	struct scratch *next;
	max_align_t memory[];
};

struct vs_plan {
	struct vs_request *request;
	struct vs_comm *comm;
	struct step *steps;
	size_t count, room;
	size_t begun, ended;
	struct scratch *scratch;
	struct vs_plan *prev, *next;
};

static struct vs_plan *running;

static void note_error(struct vs_plan *plan, int error)
{
	plan->request->status.MPI_ERROR = plan->request->status.MPI_ERROR ?: error;
}

/* Whether all that has begun is over. */
static bool catch_up(struct vs_plan *plan)
{
	for (; plan->ended < plan->begun; plan->ended++) {
		struct vs_request **started = &plan->steps[plan->ended].started;

		if (*started && !(*started)->is_done)
			return false;
		if (*started)
			note_error(plan, (*started)->status.MPI_ERROR);
		vs_release(*started);
		*started = NULL;
	}
	return true;
}

static void begin(struct vs_plan *plan, struct step *step)
{
	if (step->action == COPY)
		note_error(plan, vs_copy(step->from, step->data));
	else if (step->action == COMBINE)
		vs_combine(step->object, step->from.at, step->data);
	else if (step->action == CALL)
		step->function(step->object, step->data.at);
	if (step->action > RECEIVE)
		return;
	step->started = vs_new_request(NULL);
	if (step->action == SEND)
		vs_describe_send(step->started, step->data, step->peer, step->envelope);
	else
		vs_describe_receive(step->started, step->data, step->envelope);
	vs_start(step->started);
}

static void advance(struct vs_plan *plan)
{
	while (plan->begun < plan->count) {
		if (plan->steps[plan->begun].action > RECEIVE && !catch_up(plan))
			return;
		begin(plan, &plan->steps[plan->begun++]);
	}
	if (!catch_up(plan))
		return;
	DL_DELETE(running, plan); /* NOLINT(clang-analyzer-core.NullDereference): utlist */
	vs_complete(plan->request);
}

void vs_advance_plans(void)
{
	struct vs_plan *plan, *next;

	DL_FOREACH_SAFE(running, plan, next)
		advance(plan);
}

static int start(struct vs_request *request)
{
	struct vs_plan *plan = request->detail;

	plan->begun = plan->ended = 0;
	DL_APPEND(running, plan);
	advance(plan);
	return MPI_SUCCESS;
}

static void destroy(struct vs_request *request)
{
	struct vs_plan *plan = request->detail;
	struct scratch *scratch, *next;

	/* The other ranks may not have failed, and wait for this one to call again. */
	if (request->was_refused)
		plan->comm->collectives--;
	for (size_t i = 0; i < plan->count; i++) {
		vs_release(plan->steps[i].data.type);
		vs_release(plan->steps[i].from.type);
		vs_release(plan->steps[i].object);
	}
	LL_FOREACH_SAFE(plan->scratch, scratch, next)
		free(scratch);
	free(plan->steps);
	free(plan);
}

/* Each has a tag of its own, so that those under way at once cannot mix. */
struct vs_team vs_plan(struct vs_request *request, struct vs_comm *comm, enum vs_pattern pattern)
{
	static const struct vs_request_class class = { .start = start, .destroy = destroy };
	struct vs_plan *plan = request->detail = VS_NEW(struct vs_plan);

	plan->request = request;
	plan->comm = comm;
	request->class = &class;
	return (struct vs_team){ plan, comm, comm->rank, comm->peers->size,
				 (int)((++comm->collectives * VS_PATTERNS + pattern) & VS_TAG_UB) };
}

struct vs_team vs_at_home(struct vs_team team)
{
	team.comm = team.comm->home ?: team.comm;
	team.size = team.comm->peers->size;
	return team;
}

static void add(struct vs_plan *plan, struct step step)
{
	enum { FIRST_ROOM = 8 };

	if (plan->count == plan->room) {
		plan->room = 2 * plan->room + FIRST_ROOM;
		plan->steps = vs_resize(plan->steps, plan->room, sizeof(step));
	}
	vs_hold(step.data.type);
	vs_hold(step.from.type);
	vs_hold(step.object);
	plan->steps[plan->count++] = step;
}

static void add_message(struct vs_team team, enum action action, struct vs_data data, int peer)
{
	int other = team.comm->peers->ranks[vs_wrap(team, peer)];

	if (vs_size(data))
		add(team.plan, (struct step){ .action = action,
					      .data = data,
					      .peer = other,
					      .envelope = { team.comm->context + VS_LANE_COLLECTIVE,
							    action == SEND ? VS_SENDER : other,
							    team.tag, 0 } });
}

void vs_plan_send(struct vs_team team, struct vs_data data, int peer)
{
	add_message(team, SEND, data, peer);
}

void vs_plan_receive(struct vs_team team, struct vs_data data, int peer)
{
	add_message(team, RECEIVE, data, peer);
}

void vs_plan_wait(struct vs_team team)
{
	add(team.plan, (struct step){ .action = WAIT });
}

void vs_plan_copy(struct vs_team team, struct vs_data from, struct vs_data to)
{
	bool is_there = from.at == to.at && from.type == to.type && from.count == to.count;

	add(team.plan, (struct step){ .action = is_there ? WAIT : COPY, .data = to, .from = from });
}

void vs_plan_combine(struct vs_team team, struct vs_op *op, struct vs_data in, struct vs_data inout)
{
	add(team.plan, (struct step){ .action = COMBINE, .data = inout, .from = in, .object = op });
}

void vs_plan_call(struct vs_team team, void (*function)(void *object, void *argument), void *object,
		  void *argument)
{
	add(team.plan,
	    (struct step){
		    .action = CALL, .data.at = argument, .function = function, .object = object });
}

void *vs_scratch(struct vs_team team, size_t count, size_t size)
{
	struct scratch *scratch = vs_resize(NULL, 1, sizeof(*scratch) + count * size);

	LL_PREPEND(team.plan->scratch, scratch);
	return scratch->memory;
}

/* A user's operation may copy whole structs, so their padding must be there too. */
struct vs_data vs_scratch_like(struct vs_team team, struct vs_data model)
{
	const struct vs_type *type = model.type;
	MPI_Aint reach = MAX(model.count - 1, 0) * vs_extent(type);
	MPI_Aint low = (type->true_lb + MIN(reach, 0)) & -(MPI_Aint) _Alignof(max_align_t);
	MPI_Aint high = type->true_ub + MAX(reach, 0) + (MPI_Aint)type->alignment;

	model.at = vs_offset(vs_scratch(team, (size_t)(high - low), 1), -low);
	return model;
}
