/* Statuses. The high half of the byte count lies above the bit that says "cancelled". */
#include "transport/mpi/library.h"

const MPI_Status vs_empty_status = { .MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG };

void vs_set_bytes(MPI_Status *status, MPI_Count bytes)
{
	status->count_lo = (int)(uint32_t)bytes;
	status->count_hi_and_cancelled =
		(int)(bytes >> 32 << 1) | (status->count_hi_and_cancelled & 1);
}

static MPI_Count bytes_of(const MPI_Status *status)
{
	return (MPI_Count)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
	       (uint32_t)status->count_lo;
}

void vs_give_status(MPI_Status *to, const MPI_Status *status)
{
	if (to == MPI_STATUS_IGNORE)
		return;
	to->MPI_SOURCE = status->MPI_SOURCE;
	to->MPI_TAG = status->MPI_TAG;
	to->count_lo = status->count_lo;
	to->count_hi_and_cancelled = status->count_hi_and_cancelled;
}

int vs_mpi_test_cancelled(const MPI_Status *status, int *flag)
{
	*flag = status->count_hi_and_cancelled & 1;
	return MPI_SUCCESS;
}

int vs_mpi_status_set_cancelled(MPI_Status *status, int flag)
{
	if (status == MPI_STATUS_IGNORE)
		return vs_check_status(status);
	status->count_hi_and_cancelled = (status->count_hi_and_cancelled & ~1) | !!flag;
	return MPI_SUCCESS;
}

int vs_mpi_get_count(const MPI_Status *status, struct vs_type *type, MPI_Count *count)
{
	MPI_Count bytes = bytes_of(status);

	*count = !bytes				     ? 0
		 : !type->size || bytes % type->size ? MPI_UNDEFINED
						     : bytes / type->size;
	return MPI_SUCCESS;
}

/* Goes through up to `items` items until `*left` bytes, or elements, are used. Returns the others.
 */
static MPI_Count convert(const struct vs_type *type, MPI_Count items, MPI_Count *left,
			 bool has_bytes)
{
	MPI_Count unit = has_bytes ? type->size : type->elements;
	MPI_Count whole = unit ? MIN(items, *left / unit) : items;
	MPI_Count result = whole * (has_bytes ? type->elements : type->size);

	*left -= whole * unit;
	if (whole == items || !*left)
		return result;
	for (const struct vs_run *run = type->runs; run < type->runs + type->run_count; run++) {
		MPI_Count part = has_bytes ? run->type->size : run->type->elements;
		bool ends_here = *left < run->count * run->length * part;

		result += convert(run->type, run->count * run->length, left, has_bytes);
		if (ends_here)
			break;
	}
	return result;
}

int vs_mpi_get_elements(const MPI_Status *status, struct vs_type *type, MPI_Count *count)
{
	MPI_Count left = bytes_of(status);

	*count = convert(type, left, &left, true);
	if (left)
		*count = MPI_UNDEFINED;
	return MPI_SUCCESS;
}

int vs_mpi_status_set_elements(MPI_Status *status, struct vs_type *type, MPI_Count count)
{
	if (status == MPI_STATUS_IGNORE)
		return vs_check_status(status);
	vs_set_bytes(status, convert(type, count, &count, false));
	return MPI_SUCCESS;
}

int vs_mpi_status_get(int field, const MPI_Status *status, int *value)
{
	*value = field == VS_SOURCE ? status->MPI_SOURCE
		 : field == VS_TAG  ? status->MPI_TAG
				    : status->MPI_ERROR;
	return MPI_SUCCESS;
}

int vs_mpi_status_set(int field, MPI_Status *status, int value)
{
	if (status == MPI_STATUS_IGNORE)
		return vs_check_status(status);
	*(field == VS_SOURCE ? &status->MPI_SOURCE
	  : field == VS_TAG  ? &status->MPI_TAG
			     : &status->MPI_ERROR) = value;
	return MPI_SUCCESS;
}

/* Every language has the same layout. */
int vs_mpi_status_copy(const void *from, void *to)
{
	memmove(to, from, sizeof(MPI_Status));
	return MPI_SUCCESS;
}
