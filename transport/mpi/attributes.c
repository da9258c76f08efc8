/* Keyvals, and the attributes of communicators, datatypes and windows. */
#include "transport/mpi/library.h"

struct keyval {
	struct vs_object object;
	enum vs_kind owner;
	MPI_Copy_function *copy;
	MPI_Delete_function *erase;
	void *state;
	bool is_freed;
};

struct vs_attribute {
	struct keyval *keyval;
	void *value;
	struct vs_attribute *next;
};

int vs_duplicate_attribute(vs_handle object, int keyval, void *state, void *in, void *out,
			   int *flag)
{
	*(void **)out = in;
	*flag = true;
	return MPI_SUCCESS;
}

static struct keyval *keyval_of(int key, enum vs_kind owner)
{
	struct keyval *keyval = vs_object_of(key, VS_KEYVAL);

	return keyval && keyval->owner == owner ? keyval : NULL;
}

static int bad_key(int key)
{
	return vs_fail(MPI_ERR_KEYVAL, "0x%x is no keyval that may be used here", (unsigned)key);
}

int vs_mpi_create_keyval(int owner, MPI_Copy_function *copy, MPI_Delete_function *erase, int *key,
			 void *state)
{
	struct keyval *keyval = VS_NEW(struct keyval);

	*keyval = (struct keyval){ { .references = 1, .destroy = free },
				   owner,
				   copy == MPI_DUP_FN ? vs_duplicate_attribute : copy,
				   erase,
				   state,
				   false };
	*key = (int)vs_publish(&keyval->object, VS_KEYVAL);
	return MPI_SUCCESS;
}

/* As in MPICH, one that attributes still use may be freed again, such as by their callbacks. */
int vs_mpi_free_keyval(int owner, int *key)
{
	struct keyval *keyval = keyval_of(*key, owner);

	if (!keyval)
		return bad_key(*key);
	*key = MPI_KEYVAL_INVALID;
	if (!keyval->is_freed) {
		keyval->is_freed = true;
		vs_release(keyval);
	}
	return MPI_SUCCESS;
}

static struct vs_attribute *find(struct vs_attribute *list, const struct keyval *keyval)
{
	struct vs_attribute *attribute;

	LL_SEARCH_SCALAR(list, attribute, keyval, keyval);
	return attribute;
}

static struct vs_attribute *new_attribute(struct keyval *keyval, void *value)
{
	struct vs_attribute *attribute = VS_NEW(struct vs_attribute);

	*attribute = (struct vs_attribute){ vs_hold(keyval), value, NULL };
	return attribute;
}

/* It is off the list during the callback, which may delete others, and goes back if that fails. */
static int erase(struct vs_object *object, struct vs_attribute *attribute)
{
	struct keyval *keyval = attribute->keyval;
	int error;

	LL_DELETE(object->attributes, attribute);
	error = keyval->erase ? keyval->erase(object->handle, (int)keyval->object.handle,
					      attribute->value, keyval->state)
			      : MPI_SUCCESS;
	if (error) {
		LL_PREPEND(object->attributes, attribute);
		return error;
	}
	vs_release(keyval);
	free(attribute);
	return MPI_SUCCESS;
}

int vs_delete_attributes(struct vs_object *object)
{
	int error = MPI_SUCCESS;

	while (object->attributes && !error)
		error = erase(object, object->attributes);
	return error;
}

int vs_copy_attributes(const struct vs_object *from, struct vs_object *to)
{
	struct vs_attribute **end = &to->attributes;

	for (const struct vs_attribute *each = from->attributes; each; each = each->next) {
		struct keyval *keyval = each->keyval;
		int is_wanted = false, error = MPI_SUCCESS;
		void *value = NULL;

		if (keyval->copy)
			error = keyval->copy(from->handle, (int)keyval->object.handle,
					     keyval->state, each->value, &value, &is_wanted);
		if (error)
			return error;
		if (is_wanted) {
			*end = new_attribute(keyval, value);
			end = &(*end)->next;
		}
	}
	return MPI_SUCCESS;
}

int vs_mpi_delete_attr(struct vs_object *object, int key)
{
	struct keyval *keyval = keyval_of(key, object->kind);
	struct vs_attribute *old = find(object->attributes, keyval);

	return !keyval ? bad_key(key) : old ? erase(object, old) : MPI_SUCCESS;
}

int vs_mpi_set_attr(struct vs_object *object, int key, void *value)
{
	struct keyval *keyval = vs_hold(keyval_of(key, object->kind));
	int error = vs_mpi_delete_attr(object, key);

	if (!error) {
		struct vs_attribute *attribute = new_attribute(keyval, value);

		LL_PREPEND(object->attributes, attribute);
	}
	vs_release(keyval);
	return error;
}

int vs_mpi_get_attr(struct vs_object *object, int key, void *value, int *flag)
{
	struct keyval *keyval = keyval_of(key, object->kind);
	struct vs_attribute *attribute = find(object->attributes, keyval);

	*flag = attribute != NULL;
	if (attribute)
		*(void **)value = attribute->value;
	return keyval ? MPI_SUCCESS : bad_key(key);
}

struct predefined {
	int key;
	const void *for_c;
	MPI_Aint for_fortran;
};
#define NUMBER(key, variable) \
	{ \
		key, &(variable), variable \
	}

/* MPICH's keys are odd, and one higher in Fortran. */
static int get_any(struct vs_object *object, const struct predefined *known, size_t count, int key,
		   void *value, int *flag)
{
	for (size_t i = 0; i < count; i++) {
		if (key != known[i].key && (VS_IS_STANDARD_ABI || key != known[i].key + 1))
			continue;
		*(MPI_Aint *)value =
			key == known[i].key ? (MPI_Aint)known[i].for_c : known[i].for_fortran;
		*flag = true;
		return MPI_SUCCESS;
	}
	return vs_mpi_get_attr(object, key, value, flag);
}

int vs_mpi_comm_get_attr(struct vs_comm *comm, int key, void *value, int *flag)
{
	static const int tag_ub = VS_TAG_UB, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, no = false;
	const struct predefined known[] = {
		NUMBER(MPI_TAG_UB, tag_ub),
		NUMBER(MPI_HOST, host),
		NUMBER(MPI_IO, io),
		NUMBER(MPI_WTIME_IS_GLOBAL, no),
		NUMBER(MPI_UNIVERSE_SIZE, vs_boot.universe),
		NUMBER(MPI_LASTUSEDCODE, vs_last_used_code),
		NUMBER(MPI_APPNUM, vs_boot.appnum),
	};

	return get_any(&comm->object, known, VS_COUNT(known), key, value, flag);
}

int vs_mpi_win_get_attr(struct vs_win *win, int key, void *value, int *flag)
{
	static const int model = MPI_WIN_UNIFIED;
	const struct predefined known[] = {
		{ MPI_WIN_BASE, win->base, (MPI_Aint)win->base },
		NUMBER(MPI_WIN_SIZE, win->size),
		NUMBER(MPI_WIN_DISP_UNIT, win->unit),
		NUMBER(MPI_WIN_CREATE_FLAVOR, win->flavor),
		NUMBER(MPI_WIN_MODEL, model),
	};

	return get_any(&win->object, known, VS_COUNT(known), key, value, flag);
}
