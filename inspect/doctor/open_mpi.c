#include "inspect/doctor/open_mpi.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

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

struct vs_setting vs_open_mpi_setting(struct vs_pool *pool, const char *variable,
				      const char *system_file)
{
	const char *files[] = { vs_text(pool, "%s/.openmpi/mca-params.conf", getenv("HOME") ?: ""),
				system_file, NULL };
	struct vs_setting setting = { variable, getenv(variable), NULL };

	for (const char **file = files; !setting.value && *file; file++) {
		setting.value = read_parameter(pool, *file, variable + strlen(VS_OPEN_MPI_PREFIX));
		setting.file = setting.value ? *file : NULL;
	}
	setting.value = setting.value ?: "";
	return setting;
}

const char *vs_setting_text(struct vs_pool *pool, struct vs_setting setting)
{
	if (setting.file)
		return vs_text(pool, "%s = %s in %s", setting.variable + strlen(VS_OPEN_MPI_PREFIX),
			       setting.value, setting.file);
	return vs_text(pool, "%s=%s", setting.variable, setting.value);
}

/* A list names the components to use; or, after "^", those not to. */
const char *vs_open_mpi_exclusion(struct vs_pool *pool, const char *folder, const char *framework,
				  const char *component)
{
	struct vs_setting setting = vs_open_mpi_setting(
		pool, vs_text(pool, VS_OPEN_MPI_PREFIX "%s", framework),
		fnmatch("/usr/lib/*-linux-gnu", folder, FNM_PATHNAME)
			? vs_text(pool, "%s/../etc/openmpi-mca-params.conf", folder)
			: VS_DEBIAN_PARAMETERS);
	bool is_negated = *setting.value == '^';
	bool is_listed = strstr(vs_text(pool, ",%s,", setting.value + is_negated),
				vs_text(pool, ",%s,", component));

	return *setting.value && is_listed == is_negated ? vs_setting_text(pool, setting) : NULL;
}
