/* Settings that take a job's traffic past verbs, where it is seen only as MPI calls. */
#include "inspect/doctor/checkup.h"

#include <fnmatch.h>
#include <string.h>

#define UCX_FIX "UCX_TLS=rc_v,ud_v,self UCX_IB_MLX5_DEVX=n brings it back, at some cost in speed"
#define OPEN_MPI "OMPI_MCA_"
#define OPEN_MPI_FIX "use UCX: mpirun --mca pml ucx"
#define OFI_FIX "set it to 'verbs;ofi_rxm'"

/* UCX's names: for its transports over verbs, over mlx5 alone, and over whichever there is. */
#define UCX_VERBS "rc_v|ud_v|rc_verbs|ud_verbs"
#define UCX_MLX5 "rc_x|ud_x|dc|dc_x|rc_mlx5|ud_mlx5|dc_mlx5"
#define UCX_EITHER "all|ib|rc|ud"

/* A list with commas that has one of the words. */
#define HAS(words) "?(*,)@(" words ")?(:*|,*)"
/* One that chooses any of them, and one that leaves them all out. "^" turns a list round. */
#define CHOOSES(words) "!(^*|!(" HAS(words) "))"
#define LACKS(words) "!(|^*|" HAS(words) ")"

enum condition { ALWAYS, ON_MLX5 };

static const struct rule {
	const char *variable, *pattern; /* an unset variable is "" */
	enum condition when;
	const char *effect, *fix;
} rules[] = {
	{ "UCX_TLS", "@(" LACKS(UCX_VERBS "|" UCX_MLX5 "|" UCX_EITHER) "|^" HAS("ib") ")", ALWAYS,
	  "UCX uses no RDMA transport", "add the verbs transports: UCX_TLS=rc_v,ud_v,self" },
	{ "UCX_TLS", CHOOSES(UCX_MLX5), ALWAYS, "UCX's mlx5 transports bypass verbs", UCX_FIX },
	{ "UCX_TLS", "@(|^!(" HAS("ib|rc_x|rc_mlx5") ")|" CHOOSES(UCX_EITHER) ")", ON_MLX5,
	  "on an mlx5 device UCX prefers transports that bypass verbs", UCX_FIX },
	{ "UCX_NET_DEVICES", "!(|all|^*|*:[0-9]*)", ALWAYS, "UCX is given no RDMA port",
	  "name one, as in UCX_NET_DEVICES=mlx5_0:1" },
	{ OPEN_MPI "pml", "@(" LACKS("ucx|cm") "|^" HAS("ucx") ")", ALWAYS,
	  "Open MPI does not use UCX, and falls back on TCP unless it has an RDMA btl",
	  OPEN_MPI_FIX },
	{ OPEN_MPI "mtl", CHOOSES("psm|psm2"), ALWAYS, "PSM bypasses verbs", OPEN_MPI_FIX },
	{ "FI_PROVIDER", "!(|^!(*verbs*)|!(^*|!(*verbs*)))", ALWAYS, "libfabric does not use verbs",
	  OFI_FIX },
	{ "I_MPI_OFI_PROVIDER", "!(|*verbs*)", ALWAYS, "Intel MPI does not use verbs",
	  "set it to verbs" },
	{ "I_MPI_FABRICS", "?(shm:)@(shm|tcp)", ALWAYS, "Intel MPI uses no RDMA fabric",
	  "set it to shm:ofi" },
	{ "NCCL_IB_DISABLE", "!(|0)", ALWAYS, "NCCL uses sockets", "unset it" },
	{ "NCCL_NET", "socket", ALWAYS, "NCCL uses sockets", "unset it" },
	{ "SLURM_EXPORT_ENV", LACKS("all"), ALWAYS,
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

static const char *read_parameter(struct vs_pool *pool, const char *path, const char *name)
{
	FILE *file = fopen(path, "re");
	char line[1024], key[64], value[sizeof(line)];
	const char *found = NULL;

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, " %63[^= \t] = %1023s", key, value) == 2 && !strcmp(key, name))
			found = vs_text(pool, "%s", value);
	if (file)
		fclose(file);
	return found;
}

/* Open MPI also has files of parameters. Debian's turns UCX off, which matters with a device. */
static const char *look_up(struct vs_checkup *checkup, const char *variable, const char **source)
{
	const char *files[] = { vs_text(&checkup->pool, "%s/.openmpi/mca-params.conf",
					getenv("HOME") ?: ""),
				"/etc/openmpi/openmpi-mca-params.conf" };
	const char *value = getenv(variable);
	bool has_files = checkup->card.devices && !strncmp(variable, OPEN_MPI, strlen(OPEN_MPI));

	*source = NULL;
	for (size_t i = 0; has_files && !value && i < VS_COUNT(files); i++) {
		value = read_parameter(&checkup->pool, files[i], variable + strlen(OPEN_MPI));
		*source = value ? files[i] : NULL;
	}
	return value ?: "";
}

void vs_check_settings(struct vs_checkup *checkup)
{
	struct vs_pool *pool = &checkup->pool;
	json_t *settings = json_array();

	for (size_t i = 0; i < VS_COUNT(rules); i++) {
		const struct rule *rule = &rules[i];
		const char *source, *value = look_up(checkup, rule->variable, &source), *words;

		if ((rule->when == ON_MLX5 && !checkup->has_mlx5) ||
		    fnmatch(rule->pattern, value, FNM_EXTMATCH | FNM_CASEFOLD))
			continue;
		if (source)
			words = vs_text(pool, "%s = %s in %s", rule->variable + strlen(OPEN_MPI),
					value, source);
		else
			words = vs_text(pool, "%s%s%s", rule->variable, *value ? "=" : " is unset",
					value);
		checkup->card.settings |= 1U << i;
		VS_WARN(checkup, "hidden-traffic", vs_text(pool, "%s: %s", words, rule->effect),
			rule->fix);
		json_array_append_new(settings,
				      json_pack("{s:s, s:o, s:o}", "name", rule->variable, "value",
						vs_json_text(value), "file", vs_json_text(source)));
	}
	json_object_set_new(checkup->document, "settings", settings);
}
