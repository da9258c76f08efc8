#include "record/job/survey.h"

#include "record/job/descendants.h"
#include "record/job/side_channels.h"
#include "record/job/spinners.h"

#include <limits.h>
#include <stdio.h>
#include <utlist.h>

#define WAITING "waiting"
#define NEAR_ENDS "near_ends"
#define FAR_ENDS "far_ends"
#define UNMET "unmet"
#define RUNS_PRINTED 4

/* Both the keys of a survey and the words for the user. */
static const char *const activities[VS_ACTIVITIES] = {
	[VS_UNKNOWN_ACTIVITY] = "cannot be inspected",
	[VS_ASLEEP] = "asleep",
	[VS_IN_IO] = "in I/O",
	[VS_RUNS] = "running",
	[VS_STOPPED] = "stopped",
};

static json_t *list_in(json_t *survey, const char *key)
{
	if (!json_object_get(survey, key))
		json_object_set_new(survey, key, json_array());
	return json_object_get(survey, key);
}

static void note(json_t *survey, const char *key, json_int_t label)
{
	json_array_append_new(list_in(survey, key), json_integer(label));
}

static bool has_any(const json_t *survey, const char *key)
{
	return json_array_size(json_object_get(survey, key));
}

/* Where nobody has said how many ranks there are, a script may be about to start the next. */
static void look_for_latecomer(json_t *survey, const struct vs_ranks *ranks, pid_t command)
{
	pid_t busy;

	for (const struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		if (rank->ranks > 0)
			return;
	busy = command && ranks->current ? vs_find_in_family(command, vs_is_busy_outsider, ranks)
					 : 0;
	if (busy)
		note(survey, activities[VS_RUNS], -busy);
}

static void note_unmet(json_t *survey, const struct vs_ranks *ranks)
{
	const struct vs_rank *rank;
	uint32_t sum = 0;

	DL_FOREACH(ranks->all, rank)
		sum += rank->page ? rank->page->unmet : rank->unmet;
	if (sum)
		note(survey, UNMET, sum);
}

bool vs_has_outsiders(const json_t *job)
{
	const json_t *each;
	uint32_t sum = 0;
	size_t i;

	json_array_foreach(json_object_get(job, UNMET), i, each)
		sum += (uint32_t)json_integer_value(each);
	return sum != 0;
}

static void fill_in(json_t *survey, struct vs_look *look, struct vs_rank_look *all, size_t count)
{
	bool all_blocked = !vs_any_can_release(survey);

	for (size_t i = 0; i < count; i++) {
		vs_look_at_threads(look, &all[i]);
		all_blocked &= all[i].activity == VS_BLOCKED;
	}
	/* Only if it decides the matter, as it takes the threads' time. */
	if (all_blocked)
		vs_judge_spinners(&look->spinners, look->may_stop);
	for (size_t i = 0; i < count; i++) {
		if (all[i].waits)
			note(survey, WAITING, vs_label_of(all[i].rank));
		if (all[i].activity != VS_BLOCKED)
			note(survey, activities[all[i].activity], vs_label_of(all[i].rank));
		if (all_blocked || json_array_size(look->far_ends))
			vs_list_near_ends(all[i].rank, list_in(survey, NEAR_ENDS));
		vs_clear_mappings(&all[i].mappings);
	}
}

json_t *vs_take_survey(struct vs_ranks *ranks, pid_t command, uint64_t polled_since, bool may_stop)
{
	static const UT_icd spinner_icd = { .sz = sizeof(struct vs_spinner) };
	struct vs_rank_look *all = calloc(HASH_COUNT(ranks->current) + 1, sizeof(*all));
	json_t *survey = all ? json_object() : NULL;
	struct vs_look look = { ranks, polled_since, may_stop,
				.far_ends = list_in(survey, FAR_ENDS) };
	size_t count = 0;

	utarray_init(&look.spinners, &spinner_icd);
	if (survey) {
		for (struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
			if (!rank->ended_ns)
				all[count++].rank = rank;
		look_for_latecomer(survey, ranks, command);
		note_unmet(survey, ranks);
		fill_in(survey, &look, all, count);
	}
	utarray_done(&look.spinners);
	free(all);
	return survey;
}

void vs_forget_survey(struct vs_ranks *ranks)
{
	for (struct vs_rank *rank = ranks->current; rank; rank = rank->hh.next)
		rank->sleeps = rank->bytes_moved = 0;
}

void vs_add_survey(json_t *job, const json_t *host)
{
	const char *key;
	json_t *list;

	json_object_foreach((json_t *)host, key, list)
		json_array_extend(list_in(job, key), list);
}

static bool contains(const json_t *list, const json_t *value)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_array_get(list, i), value))
			return true;
	return false;
}

void vs_match_side_channels(json_t *job)
{
	json_t *ends = list_in(job, FAR_ENDS), *waiting = list_in(job, WAITING), *end;
	size_t i;

	json_array_foreach(ends, i, end) {
		json_t *reader = json_array_get(end, 1);

		if (contains(list_in(job, NEAR_ENDS), json_array_get(end, 0)))
			continue;
		note(job, activities[VS_IN_IO], json_integer_value(reader));
		for (size_t k = json_array_size(waiting); k--;)
			if (json_equal(json_array_get(waiting, k), reader))
				json_array_remove(waiting, k);
	}
}

bool vs_any_can_release(const json_t *survey)
{
	for (int activity = VS_BLOCKED + 1; activity < VS_ACTIVITIES; activity++)
		if (has_any(survey, activities[activity]))
			return true;
	return false;
}

/* Ranks first, and then the processes that have none. */
static int by_label(const void *left, const void *right)
{
	uint32_t one = (uint32_t) * (const int *)left, other = (uint32_t) * (const int *)right;

	return (one > other) - (one < other);
}

/* Sorted, and each once. */
static size_t read_labels(const json_t *list, int *labels)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(list); i++)
		labels[i] = (int)json_integer_value(json_array_get(list, i));
	qsort(labels, json_array_size(list), sizeof(*labels), by_label);
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!count || labels[i] != labels[count - 1])
			labels[count++] = labels[i];
	return count;
}

/* "ranks 0,2-7,9,11 and 40 more". Returns how many there are. */
static size_t print_ranks(FILE *out, const json_t *list)
{
	int *labels = calloc(json_array_size(list) + 1, sizeof(*labels));
	size_t count = labels ? read_labels(list, labels) : 0, at = 0;

	if (count)
		fputs(labels[0] < 0 ? (count > 1 ? "processes " : "process ")
				    : (count > 1 ? "ranks " : "rank "),
		      out);
	for (int runs = 0; at < count && runs < RUNS_PRINTED; runs++, at++) {
		size_t first = at;

		if (labels[at] < 0 && labels[0] >= 0)
			break;
		while (labels[at] >= 0 && at + 1 < count && labels[at + 1] == labels[at] + 1LL)
			at++;
		fprintf(out, "%s%lld", runs ? "," : "", llabs(labels[first]));
		if (at > first)
			fprintf(out, "-%d", labels[at]);
	}
	if (at < count)
		fprintf(out, " and %zu more", count - at);
	free(labels);
	return count;
}

char *vs_describe_survey(const json_t *survey)
{
	const json_t *waiting = json_object_get(survey, WAITING);
	const char *joint = " for ";
	char *text = NULL;
	size_t size, count;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	count = print_ranks(out, waiting);
	fputs(!count ? "a thread waits" : count == 1 ? " waits" : " wait", out);
	for (int activity = VS_ACTIVITIES - 1; activity > VS_BLOCKED; activity--) {
		const json_t *list = json_object_get(survey, activities[activity]);

		if (!json_array_size(list))
			continue;
		fprintf(out, "%s%s", joint,
			contains(waiting, json_array_get(list, 0)) ? "a thread of " : "");
		print_ranks(out, list);
		fprintf(out, " (%s)", activities[activity]);
		joint = " or ";
	}
	if (vs_has_outsiders(survey))
		fprintf(out, "%sa process that is not recorded, or is yet to start", joint);
	fclose(out);
	return text;
}
