#include "tests/stats/eavesdrop.h"

#include "analyzers/core/diagnose.h"
#include "inspect/stats/comparison.h"

static struct vs_tally *tally;
static char *document;
static struct vs_rank_range chosen;
static struct vs_selection selection = { .to = VS_NEVER };
static struct vs_comparison comparison;
static int next_run = VS_RUNS;

__typeof__(vs_job_apply) __real_vs_job_apply, __wrap_vs_job_apply;
__typeof__(vs_diagnosis_end) __real_vs_diagnosis_end, __wrap_vs_diagnosis_end;

void __wrap_vs_job_apply(struct vs_job *job, const struct vs_event *event)
{
	if (!tally) {
		tally = vs_tally_new(job);
		tally->selection = selection;
		selection = (struct vs_selection){ .to = VS_NEVER };
	}
	__real_vs_job_apply(job, event);
	vs_tally_event(tally, event);
}

static void compare(FILE *file, const struct vs_figures *figures)
{
	vs_add_run(&comparison, next_run++, "t", figures);
	if (next_run < VS_RUNS) {
		fputs("{}", file);
		return;
	}
	vs_compare_runs(&comparison);
	vs_write_comparison_json(file, &comparison);
	vs_comparison_clear(&comparison);
}

struct vs_verdict *__wrap_vs_diagnosis_end(struct vs_diagnosis *diagnosis)
{
	struct vs_figures *figures = vs_figures_new(tally);
	size_t length;
	FILE *file;

	free(document);
	file = open_memstream(&document, &length);
	if (next_run < VS_RUNS)
		compare(file, figures);
	else
		vs_write_figures_json(file, figures);
	fclose(file);
	vs_figures_free(figures);
	tally = NULL;
	return __real_vs_diagnosis_end(diagnosis);
}

const char *vs_eavesdropped(void)
{
	return document;
}

void vs_select(int rank, int64_t from, int64_t to)
{
	chosen = (struct vs_rank_range){ rank, rank };
	selection = (struct vs_selection){ { .at = &chosen, .len = rank >= 0 }, from, to };
}

void vs_compare_next(void)
{
	comparison = (struct vs_comparison){ 0 };
	next_run = VS_RUN_A;
}

int64_t vs_quantile_of(const int64_t *durations, size_t count, unsigned percent)
{
	struct vs_histogram histogram = { 0 };

	for (size_t i = 0; i < count; i++)
		vs_histogram_add(&histogram, durations[i]);
	return vs_quantile(&histogram, percent);
}
