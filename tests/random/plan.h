/* A random verbs job. Every rank works out the same plan from the seed, and plays its own part. */
#ifndef VS_TESTS_RANDOM_PLAN_H
#define VS_TESTS_RANDOM_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_RANKS = 5, MAX_EDGES = 10, MAX_STEPS = 64, LONGEST = 8192 };
/* In a job with two faults, by how much the one that may end it comes after the other. */
enum { LATE_US = 1700000 };

/* How one rank's code is written. */
struct style {
	bool has_srq, has_one_cq, uses_builders, acks_late, probes;
	enum { NAPS, SLEEPS, SLEEPS_IN_POLL, WAITINGS } waiting;
	enum { COUNTED_IDS, ZERO_IDS, FEW_IDS, NUMBERINGS } numbering;
	int period; /* of signaled sends */
	int window; /* receives kept posted; with 0, each is posted when its message is due */
	enum { EXITS, ABORTS, CLEANS_UP, CARRIES_ON, REACTIONS } reaction; /* to an error */
	bool follows;  /* it exits once another rank has failed */
	bool gives_up; /* it exits after waiting in vain for a while */
	enum { DESTROYS, DRAINS, JUST_EXITS, TEARDOWNS } teardown;
};

struct step {
	enum { SEND, SEND_IMM, WRITE_IMM, WRITE, READ, ATOMIC, FLOOD, RENEW, FAULT } op;
	int edge, from; /* `from` is 0 or 1: the end that acts */
	uint32_t bytes;
	int sges;
};

/* Edge 0 joins the rank that errs, at end 0, to the one that suffers first. */
struct plan {
	int ranks, edge_count, step_count;
	struct style styles[MAX_RANKS];
	int edges[MAX_EDGES][2];
	struct step steps[MAX_STEPS];
	const struct fault *fault; /* or NULL */
	unsigned variant;	   /* for the fault to choose by */
};

/* `fault` is a name, "healthy", or NULL to leave it to the seed. False for an unknown name. */
bool make_plan(struct plan *job, unsigned seed, const char *fault);
/* "deadlock/cycle 0,1". */
void print_finding(const char *name, int one, int other);
/* Of a plan with a fault, whose ranks are numbered from `first`. */
void print_verdict(const struct plan *job, int first);

#endif
