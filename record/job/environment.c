#include "record/job/environment.h"

#include "base/search_paths.h"
#include "record/lttng/scratch.h"
#include "record/support.h"
#include "tracepoints/provider.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "libverbscope-preload.so"

const char *const vs_job_variables[] = { "LD_PRELOAD", "ASAN_OPTIONS", VS_ENV_PAGES,
					 VS_ENV_RUN,   VS_ENV_HOST,    VS_ENV_PROGRAM,
					 VS_ENV_JOIN,  VS_ENV_SKIP,    NULL };

int vs_find_programs(char programs[PATH_MAX])
{
	static const char *const needed[] = { PRELOAD, VS_PROVIDER_LIBRARY, VS_COLLECTOR,
					      VS_DRAINER, VS_CLOCK_PLUGIN };
	char path[PATH_MAX];

	if (!vs_find_prefix(path))
		return vs_fail(-errno, VS_NO_PREFIX);
	vs_path(programs, path, VS_PRIVATE_DIR);
	for (size_t i = 0; i < VS_COUNT(needed); i++)
		if (access(vs_path(path, programs, needed[i]), R_OK))
			return vs_fail(-errno, "the installation is incomplete: %s", path);
	return 0;
}

static bool is_verbs_library(const char *entry, size_t length)
{
	return memmem(entry, length, "libibverbs.so", strlen("libibverbs.so")) ||
	       memmem(entry, length, "librdmacm.so", strlen("librdmacm.so"));
}

/*
 * That of another installation, such as a site's, as two would hook each call twice; and our own,
 * where a verbs library comes before it.
 */
static void drop_misplaced_preloads(const char *own)
{
	char *old = strdup(getenv("LD_PRELOAD") ?: ""), *rest = old;
	bool follows_verbs = false;

	if (old && strstr(old, PRELOAD)) {
		unsetenv("LD_PRELOAD");
		for (const char *entry; (entry = strsep(&rest, ": "));) {
			follows_verbs |= is_verbs_library(entry, strlen(entry));
			if (*entry && (strcmp(basename(entry), PRELOAD) != 0 ||
				       (!strcmp(entry, own) && !follows_verbs)))
				vs_set_list("LD_PRELOAD", getenv("LD_PRELOAD"), entry);
		}
	}
	free(old);
}

/*
 * After the user's own tools, so that they see the program's calls, and we see theirs. But before a
 * preloaded verbs library, such as the software device's, which would pass no call on.
 */
static void add_preload(const char *preload)
{
	const char *old = getenv("LD_PRELOAD"), *at = old;
	char *list;

	while (at && *at) {
		size_t length = strcspn(at, ": ");

		if (is_verbs_library(at, length))
			break;
		at += length + (at[length] != '\0');
	}
	if (old && strstr(old, preload))
		return;
	if (!at || !*at) {
		vs_set_list("LD_PRELOAD", old, preload);
	} else if (asprintf(&list, "%.*s%s:%s", (int)(at - old), old, preload, at) >= 0) {
		setenv("LD_PRELOAD", list, 1);
		free(list);
	}
}

static void set_join(const struct vs_output *output, const struct vs_record_options *options)
{
	char text[PATH_MAX + 128], program[PATH_MAX];

	snprintf(text, sizeof(text), "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%" PRIu64 ",%s",
		 options->hang_timeout_ns, options->stall_timeout_ns, options->ring,
		 options->lossless, options->patience_ns, output->trace);
	setenv(VS_ENV_JOIN, text, 1);
	setenv(VS_ENV_HOST, output->host, 1);
	if (realpath("/proc/self/exe", program))
		setenv(VS_ENV_PROGRAM, program, 1);
}

bool vs_read_join(struct vs_record_options *options, const char *text)
{
	uint64_t numbers[5];

	for (size_t i = 0; i < VS_COUNT(numbers); i++) {
		char *end;

		numbers[i] = strtoull(text, &end, 10);
		if (end == text || *end != ',')
			return false;
		text = end + 1;
	}
	*options = (struct vs_record_options){ .output = text,
					       .hang_timeout_ns = numbers[0],
					       .stall_timeout_ns = numbers[1],
					       .ring = numbers[2],
					       .lossless = numbers[3],
					       .patience_ns = numbers[4] };
	return *text == '/';
}

void vs_set_job_environment(const struct vs_output *output, const char *scratch,
			    const struct vs_record_options *options)
{
	char text[PATH_MAX];

	setenv(VS_ENV_PAGES, vs_path(text, scratch, VS_SCRATCH_PAGES), 1);
	setenv(VS_ENV_RUN, output->identity.run, 1);
	set_join(output, options);
	drop_misplaced_preloads(vs_program_in(text, scratch, PRELOAD));
	add_preload(text);
	vs_let_asan_start();
}
