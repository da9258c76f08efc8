/* The process's resource limits, and those that an RDMA job would run into. */
#include "inspect/doctor/checkup.h"

#include <inttypes.h>

/* The usual default. MPI and the tracer take descriptors on top of the program's. */
#define FEWEST_FILES 1024

const struct vs_limit_info vs_limits[VS_LIMITS] = {
	[VS_MEMLOCK] = { "memlock", "memlock", RLIMIT_MEMLOCK, false, false },
	[VS_MEMLOCK_HARD] = { "memlock_hard", "hard memlock", RLIMIT_MEMLOCK, true, false },
	[VS_FILES] = { "open_files", "open files", RLIMIT_NOFILE, false, true },
	[VS_FILES_HARD] = { "open_files_hard", "hard open files", RLIMIT_NOFILE, true, true },
	[VS_STACK] = { "stack", "stack", RLIMIT_STACK, false, false },
	[VS_CORE] = { "core_size", "core size", RLIMIT_CORE, false, false },
	[VS_FILE_SIZE] = { "file_size", "file size", RLIMIT_FSIZE, false, false },
	[VS_ADDRESS_SPACE] = { "address_space", "address space", RLIMIT_AS, false, false },
};

const char *vs_limit_text(struct vs_pool *pool, enum vs_limit limit, uint64_t value)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t unit = 0;

	if (value == RLIM_INFINITY)
		return "unlimited";
	if (vs_limits[limit].is_count || !value)
		return vs_text(pool, "%" PRIu64, value);
	for (; !(value % 1024) && unit + 1 < VS_COUNT(units); unit++)
		value /= 1024;
	return vs_text(pool, "%" PRIu64 " %s", value, units[unit]);
}

const char *vs_limits_text(struct vs_pool *pool, const struct vs_card *card)
{
	const char *list = NULL;

	for (enum vs_limit i = 0; i < VS_LIMITS; i++)
		list = vs_join(pool, list, ", ",
			       vs_join(pool, vs_limits[i].name, " ",
				       vs_limit_text(pool, i, card->limits[i])));
	return list;
}

json_t *vs_limits_json(const struct vs_card *card)
{
	json_t *limits = json_object();

	for (enum vs_limit i = 0; i < VS_LIMITS; i++)
		json_object_set_new(limits, vs_limits[i].key,
				    card->limits[i] > INT64_MAX
					    ? json_null()
					    : json_integer((json_int_t)card->limits[i]));
	return limits;
}

void vs_read_limits(struct vs_checkup *checkup)
{
	for (enum vs_limit i = 0; i < VS_LIMITS; i++) {
		struct rlimit limit = { 0 };

		getrlimit(vs_limits[i].resource, &limit);
		checkup->card.limits[i] = vs_limits[i].is_hard ? limit.rlim_max : limit.rlim_cur;
	}
	json_object_set_new(checkup->document, "limits", vs_limits_json(&checkup->card));
}

struct vs_problem vs_memlock_problem(struct vs_pool *pool, const struct vs_card *card)
{
	if (card->limits[VS_MEMLOCK] == RLIM_INFINITY)
		return (struct vs_problem){ 0 };
	return (struct vs_problem){
		.kind = "memlock",
		.text = vs_text(pool,
				"the memlock limit is %s; beyond it, an ordinary user's ibv_reg_mr "
				"fails with ENOMEM",
				vs_limit_text(pool, VS_MEMLOCK, card->limits[VS_MEMLOCK])),
		.fix = card->limits[VS_MEMLOCK_HARD] == RLIM_INFINITY
			       ? "run 'ulimit -l unlimited' where the ranks start; Slurm passes on "
				 "the limit of the shell that submits the job"
			       : "have the hard limit raised, so that 'ulimit -l unlimited' works: "
				 "'* - memlock unlimited' in /etc/security/limits.conf, "
				 "LimitMEMLOCK=infinity for a scheduler's daemon, or --ulimit "
				 "memlock=-1 for a container",
	};
}

struct vs_problem vs_files_problem(struct vs_pool *pool, const struct vs_card *card)
{
	if (card->limits[VS_FILES] >= FEWEST_FILES)
		return (struct vs_problem){ 0 };
	return (struct vs_problem){
		.kind = "open-files",
		.text = vs_text(pool,
				"the open-file limit is %" PRIu64
				"; a rank that runs out of descriptors goes untraced, or fails",
				card->limits[VS_FILES]),
		.fix = card->limits[VS_FILES_HARD] >= FEWEST_FILES
			       ? vs_text(pool, "run 'ulimit -n %" PRIu64 "' where the ranks start",
					 card->limits[VS_FILES_HARD])
			       : "have the hard limit ('ulimit -Hn') raised: nofile in "
				 "/etc/security/limits.conf, or LimitNOFILE for a scheduler's "
				 "daemon",
	};
}
