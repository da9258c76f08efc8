#include "record/record.h"

#include "record/cluster/member.h"
#include "record/host.h"
#include "record/job/environment.h"
#include "record/support.h"

#include <stdlib.h>
#include <string.h>

int vs_record(const struct vs_record_options *options)
{
	static struct vs_output output;
	bool claimed;

	vs_fill_standard_descriptors();
	claimed = !vs_claim_trace(&output, options->output, options->ring, NULL);
	if (!claimed && !options->best_effort)
		return VS_RECORD_FAILED;
	if (output.launch.rank >= 0 && output.launch.ranks != 1)
		return vs_run_as_member(options, claimed ? &output : NULL);
	return vs_record_around(options, claimed ? &output : NULL);
}

int vs_record_remote_host(const char *settings, vs_part_fn *after_part)
{
	const char *pages = getenv(VS_ENV_PAGES), *run = getenv(VS_ENV_RUN);
	const char *slash = pages ? strrchr(pages, '/') : NULL;
	static struct vs_record_options options;
	static struct vs_output output;
	char scratch[PATH_MAX];

	if (!slash || !run || !vs_read_join(&options, settings)) {
		vs_say("--join is for ranks on other hosts, which run it by themselves");
		return VS_RECORD_FAILED;
	}
	options.after_part = after_part;
	vs_fill_standard_descriptors();
	/* The rank's environment is fixed, so this host uses the same paths as the first. */
	snprintf(scratch, sizeof(scratch), "%.*s", (int)(slash - pages), pages);
	unsetenv("LD_PRELOAD");
	if (!vs_claim_trace(&output, options.output, options.ring, run) &&
	    vs_reach_recorder(&options, &output, -1, scratch) >= 0)
		return 0;
	vs_say("a rank on %s runs untraced", output.host);
	return VS_RECORD_FAILED;
}
