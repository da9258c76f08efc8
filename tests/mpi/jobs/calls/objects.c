/* Attributes, info objects, error handlers and MPI_T. */
#include "tests/mpi/jobs/calls/calls.h"

static int handled;

static int count_deletion(MPI_Comm comm, int key, void *value, void *deletions)
{
	++*(int *)deletions;
	return MPI_SUCCESS;
}

void check_attributes(void)
{
	int key, same_key, deletions = 0, value, *found, is_set;
	MPI_Comm first, second;

	MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &found, &is_set);
	CHECK(is_set && *found >= 32767);
	MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, &deletions);
	MPI_Comm_dup(WORLD, &first);
	MPI_Comm_set_attr(first, key, &value);
	MPI_Comm_dup(first, &second);
	MPI_Comm_get_attr(second, key, &found, &is_set);
	CHECK(is_set && found == &value);

	same_key = key;
	MPI_Comm_free_keyval(&key);
	MPI_Comm_free_keyval(&same_key);
	MPI_Comm_free(&first);
	MPI_Comm_free(&second);
	CHECK(deletions == 2 && key == MPI_KEYVAL_INVALID);
}

void check_info(void)
{
	char text[MPI_MAX_INFO_KEY + 1];
	MPI_Info info, copy;
	int count, is_set;

	MPI_Info_create(&info);
	MPI_Info_set(info, "colour", "red");
	MPI_Info_set(info, "shape", "round");
	MPI_Info_set(info, "colour", "green");
	MPI_Info_dup(info, &copy);
	MPI_Info_delete(info, "colour");
	MPI_Info_get_nkeys(info, &count);
	MPI_Info_get_nthkey(info, 0, text);
	CHECK(count == 1 && !strcmp(text, "shape"));
	MPI_Info_get(copy, "colour", MPI_MAX_INFO_KEY, text, &is_set);
	CHECK(is_set && !strcmp(text, "green"));
	MPI_Info_free(&info);
	MPI_Info_free(&copy);
}

void check_tools(void)
{
	int level, number;

	CHECK(!MPI_T_init_thread(MPI_THREAD_SINGLE, &level));
	CHECK(MPI_T_cvar_get_index("none such", &number) == MPI_T_ERR_INVALID_NAME);
	CHECK(!MPI_T_finalize());
}

static void handle(MPI_Comm *comm, int *code, ...)
{
	handled = class_of(*code);
}

/* A rank whose call was refused can make it again, and the others never know. */
static void check_retry(MPI_Comm comm)
{
	int one = 1, sum = 0;

	if (!rank_in(comm))
		CHECK(class_of(MPI_Reduce(&sum, &sum, 1, MPI_INT, MPI_SUM, 0, comm)) ==
		      MPI_ERR_BUFFER);
	CHECK(!MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, 0, comm));
	CHECK(rank_in(comm) || sum == size_of(comm));
}

void check_errors(void)
{
	int numbers[64] = { 0 }, class, code, length;
	char text[MPI_MAX_ERROR_STRING];
	MPI_Errhandler handler;
	MPI_Comm comm;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_create_errhandler(handle, &handler);
	MPI_Comm_set_errhandler(comm, handler);
	MPI_Errhandler_free(&handler);
	CHECK(MPI_Send(numbers, 1, MPI_INT, size_of(comm), 0, comm) && handled == MPI_ERR_RANK);
	CHECK(MPI_Send(numbers, -1, MPI_INT, 0, 0, comm) && handled == MPI_ERR_COUNT);
	CHECK(MPI_Alltoall(numbers, 1, MPI_INT, numbers, 1, MPI_INT, comm));
	CHECK(handled == MPI_ERR_BUFFER);
	check_retry(comm);
	if (rank_in(comm) == 0)
		MPI_Send(numbers, 2, MPI_INT, 1, 0, comm);
	if (rank_in(comm) == 1)
		CHECK(MPI_Recv(numbers, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE) &&
		      handled == MPI_ERR_TRUNCATE);
	MPI_Comm_free(&comm);

	MPI_Add_error_class(&class);
	MPI_Add_error_code(class, &code);
	MPI_Add_error_string(code, "out of tea");
	MPI_Error_string(code, text, &length);
	CHECK(class_of(code) == class && !strcmp(text, "out of tea"));
}
