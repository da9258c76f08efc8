/*
 * changing_arrays SEED, on one rank: changes two long arrays of receives in every way between waits
 * on them. Before each MPI_Waitany it prints the number of active receives and the sum of their
 * tags.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST 40
#define LONGEST 1400
#define STEPS 3000

struct slot {
	int tag;
	bool is_active, is_persistent;
};

static struct array {
	MPI_Request *requests, places[2][LONGEST];
	struct slot slots[LONGEST];
	int count;
} arrays[2];

static unsigned seed;
static int last_tag;

static int below(int limit)
{
	return rand_r(&seed) % limit;
}

static void activate(struct array *array, int i)
{
	struct slot *slot = &array->slots[i];

	if (slot->is_active)
		return;
	if (!slot->is_persistent) {
		*slot = (struct slot){ .tag = ++last_tag, .is_persistent = !below(4) };
		(slot->is_persistent ? MPI_Recv_init : MPI_Irecv)(
			NULL, 0, MPI_INT, 0, slot->tag, MPI_COMM_WORLD, &array->requests[i]);
	}
	if (slot->is_persistent)
		MPI_Start(&array->requests[i]);
	slot->is_active = true;
}

static void answer(struct array *array, int i)
{
	MPI_Send(NULL, 0, MPI_INT, 0, array->slots[i].tag, MPI_COMM_WORLD);
	array->slots[i].is_active = false;
}

static void finish_alone(struct array *array, int i)
{
	if (!array->slots[i].is_active)
		return;
	answer(array, i);
	MPI_Wait(&array->requests[i], MPI_STATUS_IGNORE);
}

static void finish_among_all(struct array *array, int i)
{
	long active = 0, sum = 0;
	int index;

	activate(array, i);
	for (int each = 0; each < array->count; each++) {
		active += array->slots[each].is_active;
		sum += array->slots[each].is_active ? array->slots[each].tag : 0;
	}
	printf("%ld %ld\n", active, sum);
	answer(array, i);
	MPI_Waitany(array->count, array->requests, &index, MPI_STATUS_IGNORE);
	if (index != i)
		MPI_Abort(MPI_COMM_WORLD, 1);
}

static void swap(struct array *one, int i, struct array *other, int j)
{
	MPI_Request request = one->requests[i];
	struct slot slot = one->slots[i];

	one->requests[i] = other->requests[j];
	one->slots[i] = other->slots[j];
	other->requests[j] = request;
	other->slots[j] = slot;
}

static void move(struct array *array)
{
	MPI_Request *to = array->places[array->requests == array->places[0]];

	array->requests = memcpy(to, array->requests, sizeof(array->places[0]));
}

static void step(struct array *array)
{
	struct array *other = &arrays[below(2)];
	int i = below(array->count), choice = below(100);

	if (choice < 35) {
		finish_among_all(array, i);
	} else if (choice < 55) {
		activate(array, i);
	} else if (choice < 70) {
		/* Most libraries give the new request the handle of the old one. */
		finish_alone(array, i);
		activate(array, i);
	} else if (choice < 80) {
		finish_alone(array, i);
	} else if (choice < 92) {
		swap(array, i, other, below(other->count));
	} else if (choice < 95) {
		for (; i + 1 < array->count; i++)
			swap(array, i, array, i + 1);
	} else if (choice < 98) {
		array->count = SHORTEST + below(LONGEST - SHORTEST);
	} else {
		move(array);
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	seed = (unsigned)strtoul(argv[1], NULL, 10);
	for (struct array *array = arrays; array < arrays + 2; array++) {
		array->requests = array->places[0];
		array->count = LONGEST;
		for (int i = 0; i < LONGEST; i++)
			activate(array, i);
	}
	for (int i = 0; i < STEPS; i++)
		step(&arrays[below(2)]);
	for (struct array *array = arrays; array < arrays + 2; array++) {
		for (int i = 0; i < LONGEST; i++) {
			finish_alone(array, i);
			if (array->slots[i].is_persistent)
				MPI_Request_free(&array->requests[i]);
		}
	}
	return MPI_Finalize();
}
