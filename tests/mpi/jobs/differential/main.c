/* differential SEED STEPS PREFIX: each rank writes its record to PREFIX.RANK. */
#include "tests/mpi/jobs/differential/differential.h"

#include <stdarg.h>

enum { MAX_BUFFERS = 256 };

static uint64_t state;
static FILE *record;
static char *buffers[MAX_BUFFERS];
static int buffer_count;

static uint64_t next(uint64_t *from)
{
	*from = *from * 6364136223846793005ULL + 1442695040888963407ULL;
	return *from >> 33;
}

int draw(int below)
{
	return (int)(next(&state) % (uint64_t)below);
}

void shuffle(int *order, int count)
{
	for (int i = 0; i < count; i++) {
		int other = draw(i + 1);

		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
}

void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(record, format, arguments);
	va_end(arguments);
	fputc(' ', record);
}

struct buffer new_buffer(MPI_Datatype type, int count)
{
	uint64_t own = state + 1000003ULL * (uint64_t)(rank_in(WORLD) * MAX_BUFFERS + buffer_count);
	struct buffer buffer;
	MPI_Aint lb, extent;

	CHECK(buffer_count < MAX_BUFFERS);
	MPI_Type_get_extent(type, &lb, &extent);
	buffer.size = (size_t)(extent * count) + 1;
	buffer.memory = buffers[buffer_count++] = malloc(buffer.size);
	buffer.at = buffer.memory - lb;
	for (size_t i = 0; i < buffer.size; i++)
		buffer.memory[i] = (char)(next(&own) % 64);
	return buffer;
}

void note_buffer(struct buffer buffer)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < buffer.size; i++)
		hash = (hash ^ (unsigned char)buffer.memory[i]) * 1099511628211ULL + 1;
	note("%zu:%lx", buffer.size, (unsigned long)hash);
}

static void take_step(void)
{
	static void (*const actions[])(MPI_Comm) = { move_data, reduce_data, trade_messages,
						     access_window, access_file };
	MPI_Comm comm = draw_comm();
	int is_inter;

	if (comm == MPI_COMM_NULL)
		return;
	note("%d/%d", rank_in(comm), size_of(comm));
	MPI_Comm_test_inter(comm, &is_inter);
	for (int i = 0; i < 3; i++) {
		(is_inter ? cross_groups : actions[draw(COUNT(actions))])(comm);
		free_types();
		while (buffer_count)
			free(buffers[--buffer_count]);
	}
	if (comm != WORLD)
		MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
	char name[FILENAME_MAX];

	MPI_Init(&argc, &argv);
	CHECK(argc == 4 && size_of(WORLD) <= MAX_RANKS);
	snprintf(name, sizeof(name), "%s.%d", argv[3], rank_in(WORLD));
	record = fopen(name, "w");
	CHECK(record);
	for (uint64_t step = 0; step < strtoul(argv[2], NULL, 0); step++) {
		state = (strtoul(argv[1], NULL, 0) << 20 | step) * 0x9e3779b97f4a7c15ULL;
		take_step();
		fputc('\n', record);
		fflush(record);
	}
	fclose(record);
	return MPI_Finalize();
}
