/* Settings that take a job's traffic past every layer below MPI and NCCL. */
#include "inspect/doctor/checkup.h"
#include "inspect/doctor/open_mpi.h"

#include <fnmatch.h>
#include <string.h>

#define OPEN_MPI_FIX "use UCX: mpirun --mca pml ucx"

/* A list with commas that has one of the words. */
#define HAS(words) "?(*,)@(" words ")?(:*|,*)"
/* One that chooses any of them, and one that leaves them all out. "^" turns a list round. */
#define CHOOSES(words) "!(^*|!(" HAS(words) "))"
#define LACKS(words) "!(|^*|" HAS(words) ")"

static const struct rule {
	const char *variable, *pattern; /* an unset variable is "" */
	const char *effect, *fix;
} rules[] = {
	{ VS_OPEN_MPI_PREFIX "pml", "@(" LACKS("ucx|cm") "|^" HAS("ucx") ")",
	  "Open MPI does not use UCX, and falls back on its own TCP unless it has an RDMA btl",
	  OPEN_MPI_FIX },
	{ VS_OPEN_MPI_PREFIX "mtl", CHOOSES("psm|psm2"), "PSM is not recorded", OPEN_MPI_FIX },
	{ "I_MPI_FABRICS", "?(shm:)@(shm|tcp)", "Intel MPI does not use libfabric",
	  "set it to shm:ofi" },
	{ "NCCL_IB_DISABLE", "!(|0)", "NCCL uses sockets", "unset it" },
	{ "NCCL_NET", "socket", "NCCL uses sockets", "unset it" },
	{ "SLURM_EXPORT_ENV", LACKS("all"),
	  "srun drops the recorder's LD_PRELOAD, and the ranks go untraced",
	  "use srun --export=ALL, or record inside it: srun verbscope record -o t -- ./app" },
};
_Static_assert(VS_COUNT(rules) <= 32, "a card has a bit for each");

const char *vs_settings_text(struct vs_pool *pool, uint32_t settings)
{
	const char *list = NULL;

	for (size_t i = 0; i < VS_COUNT(rules); i++)
		if (settings >> i & 1 && (!list || !strstr(list, rules[i].variable)))
			list = vs_join(pool, list, ", ", rules[i].variable);
	return list;
}

/* Open MPI also has files of parameters. Debian's turns UCX off, which matters with a device. */
static struct vs_setting look_up(struct vs_checkup *checkup, const char *variable)
{
	if (checkup->card.devices &&
	    !strncmp(variable, VS_OPEN_MPI_PREFIX, strlen(VS_OPEN_MPI_PREFIX)))
		return vs_open_mpi_setting(&checkup->pool, variable, VS_DEBIAN_PARAMETERS);
	return (struct vs_setting){ variable, getenv(variable) ?: "", NULL };
}

void vs_check_settings(struct vs_checkup *checkup)
{
	struct vs_pool *pool = &checkup->pool;
	json_t *settings = json_array();

	for (size_t i = 0; i < VS_COUNT(rules); i++) {
		const struct rule *rule = &rules[i];
		struct vs_setting setting = look_up(checkup, rule->variable);

		if (fnmatch(rule->pattern, setting.value, FNM_EXTMATCH | FNM_CASEFOLD))
			continue;
		checkup->card.settings |= 1U << i;
		VS_WARN(checkup, "hidden-traffic",
			vs_text(pool, "%s: %s", vs_setting_text(pool, setting), rule->effect),
			rule->fix);
		json_array_append_new(settings, json_pack("{s:s, s:o, s:o}", "name", rule->variable,
							  "value", vs_json_text(setting.value),
							  "file", vs_json_text(setting.file)));
	}
	json_object_set_new(checkup->document, "settings", settings);
}
