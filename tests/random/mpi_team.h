/* Some ranks of a random MPI job, which repeat one round of steps on their own communicator. */
#ifndef VS_TESTS_RANDOM_MPI_TEAM_H
#define VS_TESTS_RANDOM_MPI_TEAM_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum { MPI_STEPS = 6, SMALL = 8, SHAPES = 5 };

/* The count and type for so many ints. Every type but the first holds two of them. */
#define SHAPED(shape, ints) (ints) / ((shape) ? 2 : 1), shapes[shape]

struct mpi_step {
	enum {
		PAIR,
		HALO,
		WOVEN,
		RING,
		GATHER,
		BCAST,
		BARRIER,
		ALLREDUCE,
		FENCED,
		LOCKED,
		SHARED,
		POSTED,
		WRITE_ALL,
		READ_AT,
		MPI_OPS
	} op;
	int from, to, count; /* `from` is also the root */
	int sent, received;  /* shapes */
};

struct mpi_team {
	int ranks, rounds;
	struct mpi_step steps[MPI_STEPS];
	const struct mpi_fault *fault; /* or NULL */
	int round, step;	       /* of the fault */
	bool is_late;		       /* it lets another team get stuck first */
	const char *survived;	       /* the verdict for an error that is handled, or NULL */
};

enum mpi_blame { FROM = 1, TO = 2 };

struct mpi_fault {
	const char *name;
	int op; /* of the step that it replaces */
	enum mpi_blame blames;
	enum { HANGS, ENDS_THE_JOB, GOES_UNNOTICED } effect;
	/* Every rank calls it. False for those that make the step as usual. */
	bool (*act)(const struct mpi_step *step, int tag);
};

extern const struct mpi_fault mpi_faults[];
extern const int mpi_fault_count;

struct mpi_windows {
	void (*open)(void);
	void (*play)(const struct mpi_step *step);
	void (*close)(void);
	const struct mpi_fault *faults;
	int fault_count;
};

/* Only a job that is linked with mpi_windows.c has it. */
extern const struct mpi_windows mpi_windows __attribute__((weak));
#define HAS_WINDOWS (&mpi_windows != NULL)

/* For the faults. */
extern MPI_Comm team_comm, spare_comm;
extern int team_rank, team_size, exit_status, buffer[2][1 << 16];
extern MPI_Datatype shapes[SHAPES];

bool errs(const struct mpi_step *step);
int third_rank(const struct mpi_step *step);
bool skip(const struct mpi_step *step, int tag);

/* `fault` may be NULL. */
void plan_mpi_team(struct mpi_team *team, const struct mpi_fault *fault);
/* Adds an error that its ranks handle, of another kind than the fault. */
void add_survived_error(struct mpi_team *team);
/* The team's ranks are numbered from `first`. */
void print_mpi_verdict(const struct mpi_team *team, int first);
void print_survived_verdict(const struct mpi_team *team, int first);
void play_mpi(const struct mpi_team *team, MPI_Comm comm);

#endif
