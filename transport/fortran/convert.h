/* From gfortran's arguments to C's and back, for the generated bindings. It uses public MPI. */
#ifndef VS_TRANSPORT_FORTRAN_CONVERT_H
#define VS_TRANSPORT_FORTRAN_CONVERT_H

#include "base/linkage.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define VS_ALSO(name, same) VS_EXPORT __typeof__(same) name __attribute__((weak, alias(#same)))
#define VS_LONGEST_TEXT (MPI_MAX_LIBRARY_VERSION_STRING + 1)

/* These turn the addresses that stand for MPI_IN_PLACE and its kin into C's. */
void *vs_buffer(void *address);
MPI_Status *vs_status(void *address);
int *vs_weights(void *address);
int *vs_codes(void *address);

/* It writes at most `length` characters and an end, and at most VS_LONGEST_TEXT in all. */
void vs_from_fortran(char *to, const char *text, size_t length);
void vs_to_fortran(char *to, size_t length, const char *text);
int vs_room_in_c(int room);
/* free() it. */
MPI_Aint *vs_widen(const int *numbers, int count);
void vs_count_from_one(int *indices, int count, int error);

/* words.c: the arguments of a spawn. Each result is one block to free(), or NULL. */
bool vs_is_root(const MPI_Comm *comm, const int *root);
char **vs_commands(const char *texts, size_t length, int count);
char **vs_words(const char *texts, size_t length);
char ***vs_word_lists(const char *texts, size_t length, int count);

/* The extra state that has the next two functions call Fortran's. It is never freed. */
void *vs_callbacks(void *copy, void *delete, MPI_Aint state);
MPI_Copy_function vs_copy_in_fortran;
MPI_Delete_function vs_delete_in_fortran;
/* The same for a generalized request. Its callbacks get the program's own `state` variable. */
void *vs_request_callbacks(void *query, void *release, void *cancel, void *state);
MPI_Grequest_query_function vs_query_in_fortran;
MPI_Grequest_free_function vs_free_in_fortran;
MPI_Grequest_cancel_function vs_cancel_in_fortran;
/* The same for a data representation. vs_conversion() is NULL for MPI_CONVERSION_FN_NULL. */
void *vs_datarep_callbacks(void *read, void *write, void *measure, MPI_Aint state);
void *vs_conversion(const void *given, void *stand_in);
MPI_Datarep_conversion_function vs_read_conversion_fn, vs_write_conversion_fn;
MPI_Datarep_conversion_function_c vs_read_conversion_fn_c, vs_write_conversion_fn_c;
MPI_Datarep_extent_function vs_measure_in_fortran;

/*
 * mpi_f08 passes descriptors. A section with gaps is gathered into a copy, which vs_scatter()
 * frees. That cannot serve a buffer that `outlives` the call, so then the job ends.
 */
void *vs_gather(const void *descriptor, bool outlives);
void vs_scatter(const void *descriptor, void *copy, bool was_written);
void *vs_first_element(const void *descriptor);

__attribute__((noreturn)) void vs_give_up(const char *why);

#endif
