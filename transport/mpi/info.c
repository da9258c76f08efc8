/* Info objects: pairs of strings, in the order of their first setting. */
#include "transport/mpi/library.h"

struct pair {
	char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
	struct pair *next;
};

struct vs_info {
	struct vs_object object;
	struct pair *pairs;
};

void vs_predefine_info(void)
{
	static struct vs_info environment;

	vs_predefine(&environment.object, VS_INFO, MPI_INFO_ENV);
}

static void destroy(void *object)
{
	struct pair *pair, *next;

	LL_FOREACH_SAFE(((struct vs_info *)object)->pairs, pair, next)
		free(pair);
	free(object);
}

static struct pair *find(const struct vs_info *info, const char *key)
{
	struct pair *pair = info ? info->pairs : NULL;

	while (pair && strcmp(pair->key, key))
		pair = pair->next;
	return pair;
}

static int check_key(const char *key)
{
	if (*key && strlen(key) <= MPI_MAX_INFO_KEY)
		return MPI_SUCCESS;
	return vs_fail(MPI_ERR_INFO_KEY, "a key has 1 to %d characters", MPI_MAX_INFO_KEY);
}

int vs_mpi_info_set(struct vs_info *info, const char *key, const char *value)
{
	struct pair *pair = find(info, key);
	int error = check_key(key);

	if (error)
		return error;
	if (strlen(value) > MPI_MAX_INFO_VAL)
		return vs_fail(MPI_ERR_INFO_VALUE, "a value has at most %d characters",
			       MPI_MAX_INFO_VAL);
	if (!pair) {
		pair = VS_NEW(struct pair);
		vs_give_text(pair->key, sizeof(pair->key), key, NULL);
		LL_APPEND(info->pairs, pair);
	}
	return vs_give_text(pair->value, sizeof(pair->value), value, NULL);
}

static struct vs_info *new_info(void)
{
	struct vs_info *info = VS_NEW(struct vs_info);

	info->object = (struct vs_object){ .references = 1, .destroy = destroy };
	return info;
}

const char *vs_hint(const struct vs_info *info, const char *key)
{
	const struct pair *pair = find(info, key);

	return pair ? pair->value : NULL;
}

bool vs_is_hinted(const struct vs_info *info, const char *key)
{
	return !strcasecmp(vs_hint(info, key) ?: "", "true");
}

void vs_take_hints(struct vs_info **kept, const char *const *known, const struct vs_info *given)
{
	for (; *known; known += 2)
		if (vs_hint(given, *known))
			vs_mpi_info_set(*kept = *kept ?: new_info(), *known,
					vs_hint(given, *known));
}

int vs_give_hints(const struct vs_info *kept, const char *const *known, MPI_Info *handle)
{
	vs_mpi_info_create(handle);
	for (; *known; known += 2)
		if (vs_hint(kept, known[0]) || known[1])
			vs_mpi_info_set(vs_info_of(*handle), known[0],
					vs_hint(kept, known[0]) ?: known[1]);
	return MPI_SUCCESS;
}

int vs_mpi_info_dup(struct vs_info *info, MPI_Info *handle)
{
	struct vs_info *copy = new_info();

	for (const struct pair *pair = info ? info->pairs : NULL; pair; pair = pair->next)
		vs_mpi_info_set(copy, pair->key, pair->value);
	*handle = vs_publish(&copy->object, VS_INFO);
	return MPI_SUCCESS;
}

int vs_mpi_info_create(MPI_Info *handle)
{
	return vs_mpi_info_dup(NULL, handle);
}

int vs_mpi_info_free(MPI_Info *handle)
{
	return vs_free_handle(handle, VS_INFO, MPI_ERR_INFO, MPI_INFO_NULL);
}

int vs_mpi_info_delete(struct vs_info *info, const char *key)
{
	struct pair *pair = find(info, key);

	if (!pair)
		return vs_fail(MPI_ERR_INFO_NOKEY, "there is no key '%s'", key);
	LL_DELETE(info->pairs, pair);
	free(pair);
	return MPI_SUCCESS;
}

int vs_mpi_info_get_string(struct vs_info *info, const char *key, int *room, char *value, int *flag)
{
	const struct pair *pair = find(info, key);

	if (*room < 0 || (*room && !value))
		return vs_fail(MPI_ERR_ARG, "there is no room of %d bytes for the value", *room);
	*flag = pair != NULL;
	if (pair && *room > 0)
		vs_give_text(value, (size_t)*room, pair->value, NULL);
	if (pair)
		*room = (int)strlen(pair->value) + 1;
	return check_key(key);
}

int vs_mpi_info_get(struct vs_info *info, const char *key, int length, char *value, int *flag)
{
	return vs_mpi_info_get_string(info, key, &(int){ MIN(length, MPI_MAX_INFO_VAL) + 1 }, value,
				      flag);
}

int vs_mpi_info_get_valuelen(struct vs_info *info, const char *key, int *length, int *flag)
{
	const struct pair *pair = find(info, key);

	*flag = pair != NULL;
	if (pair)
		*length = (int)strlen(pair->value);
	return check_key(key);
}

int vs_mpi_info_get_nkeys(struct vs_info *info, int *count)
{
	struct pair *pair;

	LL_COUNT(info->pairs, pair, *count);
	return MPI_SUCCESS;
}

int vs_mpi_info_get_nthkey(struct vs_info *info, int n, char *key)
{
	const struct pair *pair = info->pairs;

	for (int i = 0; pair && i != n; i++)
		pair = pair->next;
	if (!pair)
		return vs_fail(MPI_ERR_ARG, "there is no key number %d", n);
	return vs_give_text(key, MPI_MAX_INFO_KEY + 1, pair->key, NULL);
}
