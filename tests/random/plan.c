#include "tests/random/plan.h"

#include "tests/random/dice.h"
#include "tests/random/faults.h"

#include <stdio.h>
#include <string.h>

static void pick_style(struct style *way)
{
	way->has_srq = !below(3);
	way->has_one_cq = below(2);
	way->uses_builders = !below(4);
	way->acks_late = below(2);
	way->probes = !below(3);
	way->waiting = below(2) ? NAPS : below(WAITINGS);
	way->numbering = below(NUMBERINGS);
	way->period = below(2) ? 1 : 2 + below(7);
	way->window = way->has_srq || below(3) ? 1 + below(8) : 0;
	way->reaction = below(REACTIONS);
	way->follows = below(2);
	way->gives_up = !below(6);
	way->teardown = below(TEARDOWNS);
}

static void pick_edges(struct plan *job)
{
	int first = below(job->ranks), more = below(4);

	for (int i = 1; i < job->ranks; i++) {
		int *ends = job->edges[job->edge_count++], side = below(2);

		ends[side] = (first + i) % job->ranks;
		ends[!side] = (first + below(i)) % job->ranks;
	}
	while (more--) {
		int *ends = job->edges[job->edge_count++];

		ends[0] = below(job->ranks);
		ends[1] = (ends[0] + 1 + below(job->ranks - 1)) % job->ranks;
	}
}

static void pick_step(struct step *step, int edges)
{
	step->op = below(8) ? below(ATOMIC + 1) : below(FAULT);
	step->edge = below(edges);
	step->from = below(2);
	step->bytes = step->op == ATOMIC ? 8 : 2 + below(below(2) ? 60 : LONGEST - 2);
	step->sges = step->op == ATOMIC ? 1 : 1 + below(2);
}

bool make_plan(struct plan *job, unsigned seed, const char *fault)
{
	int chosen, at;

	seed_dice(seed);
	*job = (struct plan){ .ranks = 2 + below(MAX_RANKS - 1) };
	for (int i = 0; i < job->ranks; i++)
		pick_style(&job->styles[i]);
	pick_edges(job);
	job->step_count = 8 + below(MAX_STEPS - 8);
	for (int i = 0; i < job->step_count; i++)
		pick_step(&job->steps[i], job->edge_count);
	job->variant = (unsigned)below(1 << 20);
	chosen = below(fault_count);
	at = below(job->step_count);
	if (!fault && seed % 2)
		job->fault = &faults[chosen];
	for (int i = 0; fault && i < fault_count; i++)
		if (!strcmp(faults[i].name, fault))
			job->fault = &faults[i];
	if (!job->fault)
		return !fault || !strcmp(fault, "healthy");
	job->steps[at].op = FAULT;
	if (job->fault->prepare)
		job->fault->prepare(job);
	return true;
}

void print_finding(const char *name, int one, int other)
{
	printf("%s %d", name, one < other ? one : other);
	if (one != other)
		printf(",%d", one < other ? other : one);
}

void print_verdict(const struct plan *job, int first)
{
	print_finding(job->fault->name, first + job->edges[0][0],
		      first + job->edges[0][job->fault->blames_both]);
}
