/* Writes the spooled records through libotf2, one location at a time. */
#include "inspect/export/formats.h"
#include "inspect/export/otf2.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* libotf2 wants this much of a chunk for each location, as a group may list them all. */
#define CHUNK_BYTES_EACH 10

/* Not every failure comes back as a return value, but each is reported here. */
static OTF2_ErrorCode note_failure(void *data, const char *file, uint64_t line,
				   const char *function, OTF2_ErrorCode code, const char *format,
				   va_list arguments)
{
	const char **problem = data;

	if (code > OTF2_SUCCESS && !*problem)
		*problem = OTF2_Error_GetDescription(code);
	return code;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
				   void *writer, bool final)
{
	return OTF2_FLUSH;
}

/* Each writer gets one chunk, and so is flushed whenever that is full. */
static void *give_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
			uint64_t size)
{
	return *chunk ? NULL : (*chunk = vs_alloc(1, size));
}

static void take_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
		       bool final)
{
	free(*chunk);
	*chunk = NULL;
}

/* Writing an event empties the list again. */
static void write_region(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
			 const struct vs_otf2_record *r)
{
	if (r->site)
		OTF2_AttributeList_AddStringRef(list, VS_A_SITE, r->site);
	if (r->result)
		OTF2_AttributeList_AddStringRef(list, VS_A_RESULT, r->result);
	if (r->qpn)
		OTF2_AttributeList_AddUint32(list, VS_A_QP, r->qpn);
	if (r->bytes)
		OTF2_AttributeList_AddUint64(list, VS_A_BYTES, r->bytes);
	if (r->peer_plus_one)
		OTF2_AttributeList_AddUint32(list, VS_A_PEER, r->peer_plus_one - 1);
	if (r->kind != VS_R_LEAVE)
		OTF2_EvtWriter_Enter(writer, list, (uint64_t)r->time, r->region);
	if (r->kind != VS_R_ENTER)
		OTF2_EvtWriter_Leave(writer, list, (uint64_t)r->time, r->region);
}

#define WRITE(name, ...) OTF2_EvtWriter_##name(writer, NULL, (uint64_t)r->time, ##__VA_ARGS__)

static void write_file_record(OTF2_EvtWriter *writer, const struct vs_otf2_record *r)
{
	switch (r->kind) {
	case VS_R_FILE_OPENED:
		WRITE(IoCreateHandle, r->comm, OTF2_IO_ACCESS_MODE_READ_WRITE,
		      OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
		break;
	case VS_R_FILE_CLOSED:
		WRITE(IoDestroyHandle, r->comm);
		break;
	case VS_R_IO:
		WRITE(IoOperationBegin, r->comm, r->operation, r->tag, r->bytes, r->request);
		break;
	case VS_R_IO_ISSUED:
		WRITE(IoOperationIssued, r->comm, r->request);
		break;
	case VS_R_IO_DONE:
		WRITE(IoOperationComplete, r->comm, r->bytes, r->request);
		break;
	default:
		break;
	}
}

static void write_window_record(OTF2_EvtWriter *writer, const struct vs_otf2_record *r)
{
	switch (r->kind) {
	case VS_R_WINDOW_MADE:
		WRITE(RmaWinCreate, r->comm);
		break;
	case VS_R_WINDOW_FREED:
		WRITE(RmaWinDestroy, r->comm);
		break;
	case VS_R_RMA_COLLECTIVE:
		WRITE(RmaCollectiveBegin);
		break;
	case VS_R_RMA_COLLECTIVE_DONE:
		WRITE(RmaCollectiveEnd, r->operation,
		      OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, r->comm,
		      OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
		break;
	case VS_R_PUT:
		WRITE(RmaPut, r->comm, r->peer, r->bytes, r->request);
		break;
	case VS_R_GET:
		WRITE(RmaGet, r->comm, r->peer, r->received, r->request);
		break;
	case VS_R_ATOMIC:
		WRITE(RmaAtomic, r->comm, r->peer, r->operation, r->bytes, r->received, r->request);
		break;
	case VS_R_RMA_DONE:
		WRITE(RmaOpCompleteNonBlocking, r->comm, r->request);
		break;
	case VS_R_RMA_DONE_THERE:
		WRITE(RmaOpCompleteRemote, r->comm, r->request);
		break;
	case VS_R_LOCK:
		WRITE(RmaRequestLock, r->comm, r->peer, 0, r->operation);
		break;
	case VS_R_LOCKED:
		WRITE(RmaAcquireLock, r->comm, r->peer, 0, r->operation);
		break;
	case VS_R_UNLOCKED:
		WRITE(RmaReleaseLock, r->comm, r->peer, 0);
		break;
	case VS_R_GROUP_SYNC:
		WRITE(RmaGroupSync, r->operation, r->comm, VS_OTF2_FIRST_GROUP + r->tag);
		break;
	default:
		write_file_record(writer, r);
	}
}

static void write_record(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
			 const struct vs_otf2_record *r)
{
	switch ((enum vs_record_kind)r->kind) {
	case VS_R_ENTER:
	case VS_R_LEAVE:
	case VS_R_POINT:
		write_region(writer, list, r);
		break;
	case VS_R_GAP_BEGIN:
		WRITE(MeasurementOnOff, OTF2_MEASUREMENT_OFF);
		break;
	case VS_R_GAP_END:
		WRITE(MeasurementOnOff, OTF2_MEASUREMENT_ON);
		break;
	case VS_R_SEND:
		WRITE(MpiSend, r->peer, r->comm, r->tag, r->bytes);
		break;
	case VS_R_ISEND:
		WRITE(MpiIsend, r->peer, r->comm, r->tag, r->bytes, r->request);
		break;
	case VS_R_ISEND_DONE:
		WRITE(MpiIsendComplete, r->request);
		break;
	case VS_R_RECV:
		WRITE(MpiRecv, r->peer, r->comm, r->tag, r->bytes);
		break;
	case VS_R_IRECV:
		WRITE(MpiIrecvRequest, r->request);
		break;
	case VS_R_IRECV_DONE:
		WRITE(MpiIrecv, r->peer, r->comm, r->tag, r->bytes, r->request);
		break;
	case VS_R_CANCELLED:
		WRITE(MpiRequestCancelled, r->request);
		break;
	case VS_R_COLLECTIVE:
		WRITE(MpiCollectiveBegin);
		break;
	case VS_R_COLLECTIVE_DONE:
		WRITE(MpiCollectiveEnd, r->operation, r->comm, r->peer, r->bytes, r->received);
		break;
	case VS_R_ICOLLECTIVE:
		WRITE(NonBlockingCollectiveRequest, r->request);
		break;
	case VS_R_ICOLLECTIVE_DONE:
		WRITE(NonBlockingCollectiveComplete, r->operation, r->comm, r->peer, r->bytes,
		      r->received, r->request);
		break;
	default:
		write_window_record(writer, r);
	}
}

static bool goes_on(const struct vs_otf2 *otf2, const char *const *problem)
{
	return !*problem && !otf2->spool.error;
}

static void write_location(struct vs_otf2 *otf2, OTF2_Archive *archive, OTF2_LocationRef ref,
			   const char *const *problem)
{
	struct vs_location *location = otf2->ordered.at[ref];
	OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, ref);
	OTF2_AttributeList *list = OTF2_AttributeList_New();
	struct vs_otf2_record record;

	vs_spool_rewind(&otf2->spool, &location->records);
	while (goes_on(otf2, problem) &&
	       vs_spool_read(&otf2->spool, &location->records, &record, sizeof(record)))
		write_record(writer, list, &record);
	OTF2_AttributeList_Delete(list);
	vs_spooled_clear(&location->records);
	if (!goes_on(otf2, problem))
		return;
	OTF2_EvtWriter_GetNumberOfEvents(writer, &location->events);
	OTF2_Archive_CloseEvtWriter(archive, writer);
	/* Readers expect a file of definitions for each location, even an empty one. */
	OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, ref));
}

static int by_rank(const void *a, const void *b)
{
	const struct vs_location *p = *(struct vs_location *const *)a;
	const struct vs_location *q = *(struct vs_location *const *)b;

	return VS_COMPARE((unsigned)p->process->rank, (unsigned)q->process->rank)
		       ?: VS_COMPARE(p->process->number, q->process->number)
				  ?: VS_COMPARE(p->tid, q->tid);
}

/* So that with one world, location N is rank N. A rank without a trace still needs one. */
static void order_locations(struct vs_otf2 *otf2)
{
	size_t in_worlds;

	VS_EACH(world, vs_mpi_job(otf2->job)->worlds) {
		for (int rank = 0; rank < (*world)->size; rank++) {
			const struct vs_process *process = (*world)->ranks[rank];
			struct vs_location *location =
				process ? vs_otf2_location(otf2, process, process->pid)
					: vs_map_ensure(&otf2->locations,
							VS_KEY(SIZE_MAX, otf2->ordered.len),
							sizeof(*location));

			location->world_rank = rank;
			VS_PUSH(otf2->ordered, location);
		}
	}
	in_worlds = otf2->ordered.len;
	/* An archive without any location would not open. */
	if (!vs_map_count(&otf2->locations))
		vs_otf2_location(otf2, otf2->job->processes.at[0], 0);
	VS_EACH_VALUE(struct vs_location, location, otf2->locations)
		if (location->world_rank < 0)
			VS_PUSH(otf2->ordered, location);
	qsort(otf2->ordered.at + in_worlds, otf2->ordered.len - in_worlds,
	      sizeof(struct vs_location *), by_rank);
}

const char *vs_otf2_write_archive(struct vs_otf2 *otf2, const char *folder)
{
	static const OTF2_FlushCallbacks flushing = { .otf2_pre_flush = always_flush };
	static const OTF2_MemoryCallbacks memory = { give_chunk, take_chunk };
	static const char *problem;
	OTF2_Archive *archive;

	order_locations(otf2);
	OTF2_Error_RegisterCallback(note_failure, (void *)&problem);
	archive =
		OTF2_Archive_Open(folder, VS_OTF2_ARCHIVE, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
				  MIN(OTF2_CHUNK_SIZE_MIN + CHUNK_BYTES_EACH * otf2->ordered.len,
				      OTF2_CHUNK_SIZE_MAX),
				  OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	if (!archive)
		return problem ?: strerror(ENOMEM);
	OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
	OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive);
	OTF2_Archive_SetCreator(archive, "verbscope " VS_VERSION);
	OTF2_Archive_OpenEvtFiles(archive);
	OTF2_Archive_OpenDefFiles(archive);
	for (size_t i = 0; i < otf2->ordered.len && goes_on(otf2, &problem); i++)
		write_location(otf2, archive, i, &problem);
	if (goes_on(otf2, &problem)) {
		OTF2_Archive_CloseEvtFiles(archive);
		OTF2_Archive_CloseDefFiles(archive);
		vs_otf2_write_definitions(otf2, OTF2_Archive_GetGlobalDefWriter(archive));
	}
	OTF2_Archive_Close(archive);
	return problem;
}
