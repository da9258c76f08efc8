/* Random communicators. All ranks draw alike, whether or not they end up in one. */
#include "tests/mpi/jobs/differential/differential.h"

static MPI_Comm split(int colors, bool leaves_out)
{
	int keys[MAX_RANKS], own = 0;
	MPI_Comm comm;

	shuffle(keys, size_of(WORLD));
	for (int rank = 0; rank < size_of(WORLD); rank++) {
		int color = draw(colors);

		if (rank == rank_in(WORLD))
			own = leaves_out && !color ? MPI_UNDEFINED : color;
	}
	MPI_Comm_split(WORLD, own, keys[rank_in(WORLD)] / 2, &comm);
	return comm;
}

static MPI_Comm of_group(void)
{
	MPI_Comm comm = MPI_COMM_NULL;
	int members[MAX_RANKS], own;
	MPI_Group world, group;

	shuffle(members, size_of(WORLD));
	MPI_Comm_group(WORLD, &world);
	MPI_Group_incl(world, 1 + draw(size_of(WORLD)), members, &group);
	MPI_Group_rank(group, &own);
	if (draw(2))
		MPI_Comm_create(WORLD, group, &comm);
	else if (own != MPI_UNDEFINED)
		MPI_Comm_create_group(WORLD, group, 7, &comm);
	MPI_Group_free(&group);
	MPI_Group_free(&world);
	return comm;
}

static MPI_Comm of_grid(void)
{
	int dims[2] = { 0 }, periods[2], source, dest, along = draw(2);
	MPI_Comm grid, line;

	periods[0] = draw(2);
	periods[1] = draw(2);
	MPI_Dims_create(size_of(WORLD), 2, dims);
	MPI_Cart_create(WORLD, 2, dims, periods, false, &grid);
	MPI_Cart_shift(grid, along, draw(5) - 2, &source, &dest);
	note("%dx%d %d>%d", dims[0], dims[1], source, dest);
	MPI_Cart_sub(grid, (int[]){ along, !along }, &line);
	MPI_Comm_free(&grid);
	return line;
}

static MPI_Comm of_two_groups(void)
{
	int border = 1 + draw(size_of(WORLD) - 1), is_high = rank_in(WORLD) >= border;
	MPI_Comm half, inter, merged;

	MPI_Comm_split(WORLD, is_high, 0, &half);
	MPI_Intercomm_create(half, 0, WORLD, is_high ? 0 : border, 3, &inter);
	MPI_Comm_free(&half);
	if (draw(3))
		return inter;
	MPI_Intercomm_merge(inter, !is_high, &merged);
	MPI_Comm_free(&inter);
	return merged;
}

MPI_Comm draw_comm(void)
{
	MPI_Comm comm = WORLD;

	switch (draw(10)) {
	case 0:
		return split(1, false);
	case 1:
		return split(3, draw(2));
	case 2:
		return of_group();
	case 3:
		return of_grid();
	case 4:
		return size_of(WORLD) > 1 ? of_two_groups() : WORLD;
	case 5:
		MPI_Comm_dup(WORLD, &comm);
		break;
	case 6:
		MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank_in(WORLD), MPI_INFO_NULL,
				    &comm);
		break;
	}
	return comm;
}
