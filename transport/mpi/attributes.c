/* Keyvals, and the attributes of communicators and datatypes. */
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

int MPIR_Dup_fn(int object, int keyval, void *state, void *in, void *out, int *flag)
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

int vs_mpi_create_keyval(enum vs_kind owner, MPI_Copy_function *copy, MPI_Delete_function *erase,
			 int *key, void *state)
{
	struct keyval *keyval = VS_NEW(struct keyval);

	*keyval = (struct keyval){
		{ .references = 1, .destroy = free }, owner, copy, erase, state, false
	};
	*key = vs_publish(&keyval->object, VS_KEYVAL);
	return MPI_SUCCESS;
}

/* As in MPICH, one that attributes still use may be freed again, such as by their callbacks. */
int vs_mpi_free_keyval(enum vs_kind owner, int *key)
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
static int erase(int handle, struct vs_attribute **list, struct vs_attribute *attribute)
{
	struct keyval *keyval = attribute->keyval;
	int error;

	LL_DELETE(*list, attribute);
	error = keyval->erase ? keyval->erase(handle, keyval->object.handle, attribute->value,
					      keyval->state)
			      : MPI_SUCCESS;
	if (error) {
		LL_PREPEND(*list, attribute);
		return error;
	}
	vs_release(keyval);
	free(attribute);
	return MPI_SUCCESS;
}

int vs_delete_attributes(int handle, struct vs_attribute **list)
{
	int error = MPI_SUCCESS;

	while (*list && !error)
		error = erase(handle, list, *list);
	return error;
}

int vs_copy_attributes(int handle, const struct vs_attribute *from, struct vs_attribute **to)
{
	for (; from; from = from->next) {
		struct keyval *keyval = from->keyval;
		int is_wanted = false, error = MPI_SUCCESS;
		void *value = NULL;

		if (keyval->copy)
			error = keyval->copy(handle, keyval->object.handle, keyval->state,
					     from->value, &value, &is_wanted);
		if (error)
			return error;
		if (is_wanted) {
			*to = new_attribute(keyval, value);
			to = &(*to)->next;
		}
	}
	return MPI_SUCCESS;
}

static int unset(int handle, struct vs_attribute **list, enum vs_kind owner, int key)
{
	struct keyval *keyval = keyval_of(key, owner);
	struct vs_attribute *old = find(*list, keyval);

	return !keyval ? bad_key(key) : old ? erase(handle, list, old) : MPI_SUCCESS;
}

static int set(int handle, struct vs_attribute **list, enum vs_kind owner, int key, void *value)
{
	struct keyval *keyval = vs_hold(keyval_of(key, owner));
	int error = unset(handle, list, owner, key);

	if (!error) {
		struct vs_attribute *attribute = new_attribute(keyval, value);

		LL_PREPEND(*list, attribute);
	}
	vs_release(keyval);
	return error;
}

static int get(struct vs_attribute *list, enum vs_kind owner, int key, void *value, int *flag)
{
	struct keyval *keyval = keyval_of(key, owner);
	struct vs_attribute *attribute = find(list, keyval);

	*flag = attribute != NULL;
	if (attribute)
		*(void **)value = attribute->value;
	return keyval ? MPI_SUCCESS : bad_key(key);
}

static const int *predefined_value(int key)
{
	static const int tag_ub = VS_TAG_UB, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, no = false;

	switch (key) {
	case MPI_TAG_UB:
		return &tag_ub;
	case MPI_HOST:
		return &host;
	case MPI_IO:
		return &io;
	case MPI_WTIME_IS_GLOBAL:
		return &no;
	case MPI_UNIVERSE_SIZE:
		return &vs_boot.size;
	case MPI_LASTUSEDCODE:
		return &vs_last_used_code;
	case MPI_APPNUM:
		return &vs_boot.appnum;
	default:
		return NULL;
	}
}

/* Fortran's predefined keys are one higher, and give the number itself and not its address. */
int vs_mpi_comm_get_attr(struct vs_comm *comm, int key, void *value, int *flag)
{
	const int *for_c = predefined_value(key);
	const int *for_fortran = key > 0 ? predefined_value(key - 1) : NULL;

	if (!for_c && !for_fortran)
		return get(comm->attributes, VS_COMM, key, value, flag);
	*(MPI_Aint *)value = for_c ? (MPI_Aint)for_c : *for_fortran;
	*flag = true;
	return MPI_SUCCESS;
}

int vs_mpi_comm_set_attr(struct vs_comm *comm, int key, void *value)
{
	return set(comm->object.handle, &comm->attributes, VS_COMM, key, value);
}

int vs_mpi_comm_delete_attr(struct vs_comm *comm, int key)
{
	return unset(comm->object.handle, &comm->attributes, VS_COMM, key);
}

int vs_mpi_type_get_attr(struct vs_type *type, int key, void *value, int *flag)
{
	return get(type->attributes, VS_TYPE, key, value, flag);
}

int vs_mpi_type_set_attr(struct vs_type *type, int key, void *value)
{
	return set(type->object.handle, &type->attributes, VS_TYPE, key, value);
}

int vs_mpi_type_delete_attr(struct vs_type *type, int key)
{
	return unset(type->object.handle, &type->attributes, VS_TYPE, key);
}
