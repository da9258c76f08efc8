#include "tests/stats/eavesdrop.h"

#include "analyzers/core/diagnose.h"
#include "inspect/stats/figures.h"

static struct vs_tally *tally;
static char *document;

__typeof__(vs_job_apply) __real_vs_job_apply, __wrap_vs_job_apply;
__typeof__(vs_diagnosis_end) __real_vs_diagnosis_end, __wrap_vs_diagnosis_end;

void __wrap_vs_job_apply(struct vs_job *job, const struct vs_event *event)
{
	tally = tally ?: vs_tally_new(job);
	__real_vs_job_apply(job, event);
	vs_tally_event(tally, event);
}

struct vs_verdict *__wrap_vs_diagnosis_end(struct vs_diagnosis *diagnosis)
{
	struct vs_figures *figures = vs_figures_new(tally);
	size_t length;
	FILE *file;

	free(document);
	file = open_memstream(&document, &length);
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

int64_t vs_quantile_of(const int64_t *durations, size_t count, unsigned percent)
{
	struct vs_histogram histogram = { 0 };

	for (size_t i = 0; i < count; i++)
		vs_histogram_add(&histogram, durations[i]);
	return vs_quantile(&histogram, percent);
}
