/* Datatypes that end in unusual ways, or strain the decoding. Each use has a tag of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int callbacks;

static void use(MPI_Datatype type, int tag)
{
	MPI_Send(&callbacks, 1, type, MPI_PROC_NULL, tag, MPI_COMM_WORLD);
}

static MPI_Datatype several(int count, MPI_Datatype part)
{
	MPI_Datatype type;

	MPI_Type_contiguous(count, part, &type);
	MPI_Type_commit(&type);
	return type;
}

/* The library's own function, which no hook stands in front of. */
static void *unseen(const char *name)
{
	Dl_info info;

	dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtime"), &info);
	return dlsym(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

static void free_unseen(void)
{
	int (*free_type)(MPI_Datatype *) = unseen("PMPI_Type_free");
	int (*commit)(MPI_Datatype *) = unseen("PMPI_Type_commit");
	MPI_Datatype type = several(2, MPI_INT);

	use(type, 1);
	free_type(&type);
	MPI_Type_contiguous(2, MPI_FLOAT, &type);
	commit(&type);
	use(type, 2);
	MPI_Type_free(&type);
}

static int free_kept(MPI_Comm comm, int key, void *kept, void *state)
{
	return MPI_Type_free(kept);
}

static void free_in_callback(void)
{
	MPI_Datatype type = several(3, MPI_INT);
	int key;

	use(type, 3);
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_kept, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, &type);
	MPI_Comm_delete_attr(MPI_COMM_SELF, key);
	type = several(3, MPI_FLOAT);
	use(type, 4);
	MPI_Type_free(&type);
}

static int count_copy(MPI_Datatype type, int key, void *state, void *value, void *copy, int *flag)
{
	callbacks++;
	*flag = 0;
	return MPI_SUCCESS;
}

static int count_deletion(MPI_Datatype type, int key, void *value, void *state)
{
	callbacks++;
	return MPI_SUCCESS;
}

static void look_into_a_part_with_an_attribute(void)
{
	MPI_Datatype part = several(2, MPI_SHORT), type = several(2, part), copy;
	int key;

	MPI_Type_create_keyval(count_copy, count_deletion, &key, NULL);
	MPI_Type_set_attr(part, key, NULL);
	use(type, 5);
	MPI_Type_dup(type, &copy);
	MPI_Type_free(&type);
	use(copy, 6);
	printf("%d\n", callbacks);
}

static void free_a_part_that_was_given_out(void)
{
	MPI_Datatype part = several(5, MPI_INT), type = several(2, part), given;
	MPI_Aint address;
	int count;

	MPI_Type_get_contents(type, 1, 0, 1, &count, &address, &given);
	MPI_Type_free(&given);
	use(part, 14);
}

static void use_kinds(void)
{
	MPI_Datatype type;

	MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
	use(several(2, type), 7);
	MPI_Type_create_f90_complex(5, MPI_UNDEFINED, &type);
	use(several(2, type), 8);
	MPI_Type_create_f90_integer(4, &type);
	use(type, 9);
}

static void use_scattered(int count, int tag)
{
	int *places = malloc((size_t)count * sizeof(*places));
	MPI_Datatype type;

	for (int i = 0; i < count; i++)
		places[i] = 8 * i + (int)(random() % 4);
	MPI_Type_create_indexed_block(count, 1, places, MPI_DOUBLE, &type);
	MPI_Type_commit(&type);
	use(type, tag);
	MPI_Type_free(&type);
	free(places);
}

static void churn(int shapes, int tag)
{
	for (int i = 0; i < 1000; i++) {
		MPI_Datatype type = several(1 + i % shapes, MPI_LONG);

		use(type, tag);
		MPI_Type_free(&type);
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	free_unseen();
	free_in_callback();
	look_into_a_part_with_an_attribute();
	free_a_part_that_was_given_out();
	use_kinds();
	use_scattered(5000, 10);
	use_scattered(1100000, 11);
	churn(10, 12);
	churn(1000, 13);
	MPI_Finalize();
	return 0;
}
