/* A job's figures as tables, for `stats` and for the report. They must not outlive the job. */
#ifndef VS_INSPECT_STATS_FIGURES_H
#define VS_INSPECT_STATS_FIGURES_H

#include "analyzers/core/state.h"
#include "inspect/stats/tally.h"

#include <jansson.h>

enum vs_unit { VS_AS_TEXT, VS_AS_NUMBER, VS_AS_BYTES, VS_AS_TIME, VS_AS_QPN };

#define VS_MAX_COLUMNS 12

struct vs_column {
	const char *key, *title; /* a NULL key ends a list */
	enum vs_unit unit;
};

struct vs_figures;

struct vs_table_form {
	const char *key, *title;
	const struct vs_column *columns;
	/* An array with one value for each column. */
	json_t *(*row)(struct vs_figures *figures, const void *item);
};

/* Ranks are in their order; all else has first what matters most. */
struct vs_table {
	const struct vs_table_form *form;
	VS_ARRAY(const void *) items;
	unsigned partial; /* a bit for each column that lacks what the trace has not kept */
	int64_t like_ns;  /* times this close are alike; 0 for a job whose ranks are not grouped */
};

enum vs_table_id {
	VS_TABLE_RANKS,
	VS_TABLE_WAITING,
	VS_TABLE_BETWEEN,
	VS_TABLE_CALLS,
	VS_TABLE_LINES,
	VS_TABLE_COMMUNICATORS,
	VS_TABLE_WINDOWS,
	VS_TABLE_EPOCHS,
	VS_TABLE_FILES,
	VS_TABLE_NCCL,
	VS_TABLE_LIBRARIES,
	VS_TABLE_TRANSPORTS,
	VS_TABLE_ROUTES,
	VS_TABLE_OPERATIONS,
	VS_TABLE_VERBS,
	VS_TABLE_DIRECT_QPS,
	VS_TABLE_REQUESTS,
	VS_TABLE_LATENCIES,
	VS_TABLE_QUEUES,
	VS_TABLE_REGISTRATIONS,
	VS_TABLE_MATRIX,
	VS_TABLES
};

/* A rank, or another process that communicated. */
struct vs_party {
	const struct vs_process *process;
	const struct vs_process_tally *tally;
};

/* The calls of one function from one source line, by all ranks. */
struct vs_line_row {
	const char *function, *line; /* `line` may be NULL */
	int64_t ranks, calls, bytes, ns;
};

/* One rank's time between two places: "MPI_Test at ring.c:17". */
struct vs_between_row {
	const struct vs_process *process;
	const char *after, *before; /* `before` is NULL if no call followed */
	int64_t times, ns;
	int64_t others_ns; /* the mean of all other ranks */
};

struct vs_figures {
	struct vs_pool pool;
	struct vs_tally *tally;
	struct vs_state *state;
	VS_ARRAY(struct vs_party) parties; /* by rank */
	struct vs_map places;		   /* of communicators */
	struct vs_map lines;		   /* that made windows or files */
	struct vs_map nccl_rows, line_rows, between_rows;
	struct vs_table tables[VS_TABLES];
	const struct vs_party
		*straggler;  /* that keeps the others waiting; NULL if none stands out */
	const char *waiting; /* a sentence about that */
	const struct vs_between_row *slow_part; /* where it loses most to the others; or NULL */
	const char *where;			/* a sentence about that */
	int64_t from, to;			/* the selection, as far as the run has it */
	bool is_partial;			/* the trace lacks events of that time */
	bool has_totals;			/* and some counts are the ranks' own instead */
	bool has_whole_counts;			/* and those lack nothing */
	VS_ARRAY(const char *) notes;
};

/* For a job that is finished. It takes over the tally. */
struct vs_figures *vs_figures_new(struct vs_tally *tally);
void vs_figures_free(struct vs_figures *figures);

json_t *vs_table_row(struct vs_figures *figures, const struct vs_table *table, size_t index);
/* "send", "receive", "shared receive", "completion". */
const char *vs_queue_kind_name(enum vs_queue_kind kind);

/* `most` is the number of rows of each table. */
void vs_print_figures(struct vs_figures *figures, size_t most);
void vs_write_figures_json(FILE *file, struct vs_figures *figures);

/* `figures` is only handed to the table's `row`. */
void vs_print_table(struct vs_figures *figures, const struct vs_table *table, size_t most);
/* `most` is as for a table, though a few more notes are always printed. */
void vs_print_notes(const char *const *notes, size_t count, size_t most);
/* A row as an object. */
json_t *vs_row_json(const struct vs_column *columns, json_t *row);
/* By each table's key, those of its `partial` columns. */
json_t *vs_partial_json(const struct vs_table *tables, size_t count);
#define VS_PARTIAL_LEGEND "A * marks each figure that lacks what is not in the trace."

/* "MPI_Test at ring.c:17"; and "between A and B", or "after A". */
const char *vs_place_name(struct vs_pool *pool, const char *function, const char *line);
const char *vs_between_name(struct vs_pool *pool, const char *after, const char *before);

/* A key part for a text, which may be NULL. */
static inline unsigned long long vs_digest_of(const char *text)
{
	return text ? vs_digest(text, strlen(text)) : 0;
}

/* The steps of vs_figures_new(). */
void vs_count_unfinished(struct vs_tally *tally, const struct vs_state *state);
void vs_list_mpi_tables(struct vs_figures *figures);
void vs_sum_counts(struct vs_figures *figures);
void vs_list_line_tables(struct vs_figures *figures);
void vs_find_slow_part(struct vs_figures *figures);
void vs_mark_partial(struct vs_figures *figures);
VS_PRINTF(2) void vs_note(struct vs_figures *figures, const char *format, ...);
void vs_list_window_tables(struct vs_figures *figures);
void vs_list_nccl_table(struct vs_figures *figures);
void vs_list_messaging_tables(struct vs_figures *figures);
void vs_list_verbs_tables(struct vs_figures *figures);

/* In a comparison function for a table's items. */
#define VS_ITEM(type, pointer) (*(const type *const *)(pointer))

#endif
