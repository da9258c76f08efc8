/* Open MPI's parameters, from the environment and from its files. */
#ifndef VS_INSPECT_DOCTOR_OPEN_MPI_H
#define VS_INSPECT_DOCTOR_OPEN_MPI_H

#include "base/text.h"

/* Its libmpi exports this. */
#define VS_OPEN_MPI_FUNCTION "ompi_mpi_init"
#define VS_OPEN_MPI_PREFIX "OMPI_MCA_"
#define VS_DEBIAN_PARAMETERS "/etc/openmpi/openmpi-mca-params.conf"

struct vs_setting {
	const char *variable, *value; /* an unset one is "" */
	const char *file;	      /* that sets it, or NULL */
};

/* The variable, or else its parameter in the user's file, or else in `system_file`. */
struct vs_setting vs_open_mpi_setting(struct vs_pool *pool, const char *variable,
				      const char *system_file);
/* "OMPI_MCA_pml=ob1", "pml = ob1 in FILE". */
const char *vs_setting_text(struct vs_pool *pool, struct vs_setting setting);
/*
 * The setting, in words, that rules out a component such as "ucx" of the framework "pml"; or NULL.
 * `folder` is libmpi's.
 */
const char *vs_open_mpi_exclusion(struct vs_pool *pool, const char *folder, const char *framework,
				  const char *component);

#endif
