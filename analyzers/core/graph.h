/*
 * The causal graph. Analyzers add nodes and edges, and know nothing of each other: they meet at the
 * nodes that stand for things of the model. roots.h derives the verdict from it. The graph owns its
 * nodes and their strings; marks point into the job.
 */
#ifndef VS_ANALYZERS_CORE_GRAPH_H
#define VS_ANALYZERS_CORE_GRAPH_H

#include "analyzers/core/state.h"

enum vs_kind {
	VS_NO_KIND,
#define VS_KIND(id, name, reason) VS_##id,
#include "analyzers/core/kinds.def"
#undef VS_KIND
	VS_KINDS
};

struct vs_kind_name {
	const char *name, *reason; /* `reason` may be NULL */
};
extern const struct vs_kind_name vs_kinds[VS_KINDS];

enum vs_node_type { VS_FAULT, VS_EFFECT, VS_WAIT };
/* VS_POSSIBLE also fits a job without the fault. It is shown as `likely`. */
enum vs_confidence { VS_PROVEN, VS_LIKELY, VS_POSSIBLE, VS_UNEXPLAINED };
/* Whose earlier failure a node may answer: ranks tell each other by means that no trace shows. */
enum vs_reaction { VS_NO_REACTION, VS_TO_GROUP, VS_TO_JOB };

enum vs_edge_type {
	VS_FACT,  /* recorded events show that the one led to the other */
	VS_GUESS, /* they leave room for it */
	/*
	 * From a fault: a fact, if that is proven and not `is_tentative`. Otherwise the fault is
	 * one possible account of the other node, and whatever else leads to that node overrules
	 * it.
	 */
	VS_ACCOUNT,
};

struct vs_edge {
	struct vs_node *to;
	enum vs_edge_type type;
	const char *reason;
};

struct vs_evidence {
	struct vs_mark at;
	const char *event, *text;
	bool is_surplus; /* in a finding, enough other ranks show the same */
};

/* The device on which a rank erred. */
struct vs_place {
	const struct vs_process *process;
	const char *device; /* or NULL */
	int port;
	const void *object; /* the layer's */
};

struct vs_consequence {
	const char *kind, *text;
	const char *predicate; /* as a node's */
	struct vs_processes ranks;
};

struct vs_node {
	struct vs_graph *graph;
	struct vs_pool *pool; /* the graph's */
	enum vs_node_type type;
	int64_t time;		   /* when it became a fact */
	struct vs_processes ranks; /* of a fault, where the fix belongs */
	const char *summary;
	const char *predicate; /* goes after "ranks 0 and 1", if others may share it; or NULL */
	VS_ARRAY(struct vs_evidence) evidence;
	VS_ARRAY(struct vs_evidence) omitted; /* what was cited once `evidence` was full */
	VS_ARRAY(struct vs_edge) edges;

	bool is_symptom;	 /* the job is stuck in it, or ended by it */
	bool is_failure;	 /* a program saw it, and did not get over it */
	enum vs_reaction reacts; /* if no recorded fact leads to it */
	bool is_headline;	 /* it sums up the state of the job */
	const char *listed_as;	 /* the kind of consequence that it is, or NULL */

	/* With a kind, it is a finding if it turns out to be a root. */
	enum vs_kind kind;
	enum vs_confidence confidence;
	bool is_tentative; /* something left undone or refused, which another fault may explain */
	bool is_unfelt; /* no error came of it, so it counts only for waits without another cause */
	bool gives_way; /* a time-out: any fault that leads to it outranks it */
	bool is_warning;
	bool is_secondary;    /* if harmless, it is no finding beside another that cites its line */
	bool voids_job;	      /* nothing else that the job did means anything */
	const char *identity; /* the same for one mistake on many ranks; NULL to go by the line */
	const char *ruled_out, *advice, *blind_spot;
	VS_ARRAY(struct vs_place) places;

	/* For roots.h. */
	size_t number;
	size_t finding; /* its place among the verdict's, from 1; or 0 */
	bool stops_job;
	VS_ARRAY(struct vs_consequence) consequences;
};

struct vs_graph {
	const struct vs_state *state;
	struct vs_pool pool;
	VS_ARRAY(struct vs_node *) nodes;
	struct vs_map by_object;
	struct vs_map omitted; /* by node and mark, so that none is omitted twice */
	VS_ARRAY(const char *) notes;
};

void vs_graph_clear(struct vs_graph *graph);

/* Adds a proven fault that blames nobody yet. */
struct vs_node *vs_add_fault(struct vs_graph *graph, enum vs_kind kind, int64_t time);
/* The node that stands for an object of the model. At first it is an effect with no summary. */
struct vs_node *vs_node_for(struct vs_graph *graph, const void *object);
/* Either node may be NULL. The reason goes on from "because". */
void vs_link(struct vs_node *from, struct vs_node *to, enum vs_edge_type type, const char *reason);

/* Whether it leads back too; see VS_ACCOUNT. */
#define vs_is_overruled_by_target(from, edge) \
	((edge)->type == VS_ACCOUNT && ((from)->is_tentative || (from)->confidence != VS_PROVEN))

/* These give it its summary, add to that, and give it its advice, as printf() would. */
#define VS_SAY(node, ...) ((node)->summary = vs_text((node)->pool, __VA_ARGS__))
#define VS_SAY_MORE(node, ...) \
	VS_SAY(node, "%s%s", (node)->summary, vs_text((node)->pool, __VA_ARGS__))
#define VS_ADVISE(node, ...) ((node)->advice = vs_text((node)->pool, __VA_ARGS__))
#define VS_COUNTED(node, count, noun) vs_counted((node)->pool, (int64_t)(count), noun)
#define vs_blame(node, process) vs_processes_add(&(node)->ranks, process)
/* Takes `proven` down to `likely` if there is reason to doubt. */
void vs_doubt(struct vs_node *node, bool reason);

/* These ignore what has not happened, and what is cited already. Cite the culprit first. */
void vs_cite(struct vs_node *node, const struct vs_mark *at, const char *event, const char *text);
#define VS_CITE(node, at, event, ...) vs_cite(node, at, event, vs_text((node)->pool, __VA_ARGS__))
void vs_cite_call(struct vs_node *node, const struct vs_mark *call, const char *text);
void vs_cite_need(struct vs_node *node, const struct vs_need *need); /* if it has an `object` */
void vs_cite_wait(struct vs_node *node, const struct vs_wait *wait, int64_t until);
void vs_cite_all(struct vs_node *node, const struct vs_node *other);
bool vs_cites(const struct vs_node *node, const struct vs_mark *at);

/* "rank 0 waits", "ranks 0 and 1 wait". */
const char *vs_ranks_do(struct vs_pool *pool, struct vs_processes *ranks, const char *one,
			const char *many);
/* "sleeping (halo.c:12)". */
const char *vs_placed(struct vs_pool *pool, const char *text, const struct vs_mark *at);

#endif
