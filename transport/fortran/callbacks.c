/* C callbacks that call Fortran's, which take every argument by reference. */
#include "transport/fortran/convert.h"

#include <stdlib.h>

struct callbacks {
	void (*copy)(int *object, int *keyval, MPI_Aint *state, MPI_Aint *in, MPI_Aint *out,
		     int *flag, int *error);
	void (*delete)(int *object, int *keyval, MPI_Aint *value, MPI_Aint *state, int *error);
	MPI_Aint state;
};

struct request_callbacks {
	void (*query)(void *state, MPI_Status *status, int *error);
	void (*release)(void *state, int *error);
	void (*cancel)(void *state, int *is_complete, int *error);
	void *state;
};

void *vs_callbacks(void *copy, void *delete, MPI_Aint state)
{
	struct callbacks *callbacks = malloc(sizeof(*callbacks));

	if (!callbacks)
		vs_give_up("no memory for a keyval");
	*callbacks = (struct callbacks){ copy, delete, state };
	return callbacks;
}

/* MPI-1's callbacks take default integers, which are the low halves of these. */
int vs_copy_in_fortran(int object, int keyval, void *state, void *in, void *out, int *flag)
{
	struct callbacks *callbacks = state;
	MPI_Aint value = (MPI_Aint)in, copy = 0;
	int error = MPI_SUCCESS;

	callbacks->copy(&object, &keyval, &callbacks->state, &value, &copy, flag, &error);
	*(void **)out = (void *)copy;
	return error;
}

int vs_delete_in_fortran(int object, int keyval, void *value, void *state)
{
	struct callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->delete (&object, &keyval, &(MPI_Aint){ (MPI_Aint)value }, &callbacks->state,
			   &error);
	return error;
}

void *vs_request_callbacks(void *query, void *release, void *cancel, void *state)
{
	struct request_callbacks *callbacks = malloc(sizeof(*callbacks));

	if (!callbacks)
		vs_give_up("no memory for a request");
	*callbacks = (struct request_callbacks){ query, release, cancel, state };
	return callbacks;
}

int vs_query_in_fortran(void *state, MPI_Status *status)
{
	struct request_callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->query(callbacks->state, status, &error);
	return error;
}

int vs_free_in_fortran(void *state)
{
	struct request_callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->release(callbacks->state, &error);
	free(callbacks);
	return error;
}

int vs_cancel_in_fortran(void *state, int is_complete)
{
	struct request_callbacks *callbacks = state;
	int error = MPI_SUCCESS;

	callbacks->cancel(callbacks->state, &is_complete, &error);
	return error;
}
