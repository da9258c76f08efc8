/* Fortran's arrays of blank-padded strings, as C's lists of words. */
#include "transport/fortran/convert.h"

#include <stdlib.h>

/* MPI_ARGVS_NULL and MPI_ARGV_NULL, of mpif.h and of MPICH's mpi_f08. */
VS_EXPORT __attribute__((weak, aligned(32))) char mpiprivc_[2],
	__mpi_f08_link_constants_MOD_mpi_argvs_null, __mpi_f08_link_constants_MOD_mpi_argv_null;

static bool is_null(const char *texts)
{
	return texts == &mpiprivc_[0] || texts == &mpiprivc_[1] ||
	       texts == &__mpi_f08_link_constants_MOD_mpi_argvs_null ||
	       texts == &__mpi_f08_link_constants_MOD_mpi_argv_null;
}

bool vs_is_root(const MPI_Comm *comm, const int *root)
{
	int rank;

	return !PMPI_Comm_rank(*comm, &rank) && rank == *root;
}

/* A blank word ends a list. */
static size_t count_words(const char *texts, size_t length, size_t stride)
{
	char word[VS_LONGEST_TEXT];

	for (size_t count = 0;; count++) {
		vs_from_fortran(word, texts + count * stride, length);
		if (!*word)
			return count;
	}
}

static size_t list_size(size_t words, size_t length)
{
	return (words + 1) * sizeof(char *) +
	       words * (length / sizeof(char *) + 1) * sizeof(char *);
}

static char **fill_list(char **list, size_t words, const char *texts, size_t length, size_t stride)
{
	char *word = (char *)&list[words + 1];

	for (size_t i = 0; i < words; i++, word += length + 1)
		vs_from_fortran(list[i] = word, texts + i * stride, length);
	list[words] = NULL;
	return list;
}

static void *room_for(size_t bytes)
{
	void *block = malloc(bytes ?: 1);

	if (!block)
		vs_give_up("no memory for a program's arguments");
	return block;
}

char **vs_commands(const char *texts, size_t length, int count)
{
	size_t words = count > 0 ? (size_t)count : 0;

	return fill_list(room_for(list_size(words, length)), words, texts, length, length);
}

char **vs_words(const char *texts, size_t length)
{
	return is_null(texts) ? NULL
			      : vs_commands(texts, length, (int)count_words(texts, length, length));
}

/* The first index counts the programs. */
char ***vs_word_lists(const char *texts, size_t length, int count)
{
	size_t lists = count > 0 ? (size_t)count : 0, stride = lists * length,
	       size = lists * sizeof(char **);
	char ***table, *next;

	if (is_null(texts))
		return NULL;
	for (size_t i = 0; i < lists; i++)
		size += list_size(count_words(texts + i * length, length, stride), length);
	table = room_for(size);
	next = (char *)&table[lists];
	for (size_t i = 0; i < lists; i++) {
		size_t words = count_words(texts + i * length, length, stride);

		table[i] = fill_list((char **)next, words, texts + i * length, length, stride);
		next += list_size(words, length);
	}
	return table;
}
