/*
 * The parts of the OTF2 writer. libotf2 holds a file and megabytes for each location that is being
 * written, so the walk only spools records; the archive is then written one location at a time.
 */
#ifndef VS_INSPECT_EXPORT_OTF2_H
#define VS_INSPECT_EXPORT_OTF2_H

#include "inspect/export/spool.h"
#include "inspect/export/walk.h"
#include "inspect/timeline/locks.h"
#include "replay/layers/mpi/mpi.h"

#include <otf2/otf2.h>

enum vs_record_kind {
	VS_R_ENTER,
	VS_R_LEAVE,
	VS_R_POINT, /* enters and leaves at once */
	VS_R_GAP_BEGIN,
	VS_R_GAP_END,
	VS_R_SEND,
	VS_R_ISEND,
	VS_R_ISEND_DONE,
	VS_R_RECV,
	VS_R_IRECV,
	VS_R_IRECV_DONE,
	VS_R_CANCELLED,
	VS_R_COLLECTIVE,
	VS_R_COLLECTIVE_DONE,
	VS_R_ICOLLECTIVE,
	VS_R_ICOLLECTIVE_DONE,
	VS_R_WINDOW_MADE,
	VS_R_WINDOW_FREED,
	VS_R_RMA_COLLECTIVE,
	VS_R_RMA_COLLECTIVE_DONE,
	VS_R_PUT,
	VS_R_GET,
	VS_R_ATOMIC,
	VS_R_RMA_DONE,
	VS_R_RMA_DONE_THERE,
	VS_R_LOCK,
	VS_R_LOCKED,
	VS_R_UNLOCKED,
	VS_R_GROUP_SYNC,
	VS_R_FILE_OPENED,
	VS_R_FILE_CLOSED,
	VS_R_IO,
	VS_R_IO_ISSUED,
	VS_R_IO_DONE,
};

/* The attributes of a region's record. Each is left out while it is zero. */
enum vs_attribute { VS_A_SITE, VS_A_RESULT, VS_A_QP, VS_A_BYTES, VS_A_PEER, VS_ATTRIBUTES };

struct vs_otf2_record {
	int64_t time;
	uint64_t bytes;
	uint8_t kind, operation;
	union {
		struct {
			OTF2_RegionRef region;
			OTF2_StringRef site, result;
			uint32_t qpn;
			uint32_t peer_plus_one; /* a rank */
		};
		struct __attribute__((packed)) {
			uint32_t comm; /* or window, or file */
			uint32_t peer; /* or root */
			uint32_t tag;  /* or the index of a group, or flags of I/O */
			uint32_t request;
			uint64_t received;
		};
	};
};

/* A thread. `process` is NULL for a rank that left no trace. */
struct vs_location {
	const struct vs_process *process;
	uint32_t tid;
	struct vs_spooled records;
	int world_rank; /* if it stands for that rank of its world; else -1 */
	uint64_t events;
	int64_t latest;
	struct vs_otf2_record at_return;
	uint32_t returning; /* the `seq` of the call whose return adds that; or 0 */
};

struct vs_otf2_region {
	OTF2_RegionRef ref;
	OTF2_StringRef name;
	OTF2_RegionRole role;
	OTF2_Paradigm paradigm;
};

/* In the stream `comms`, each is followed by its members' ranks in the world. */
struct vs_otf2_comm {
	OTF2_StringRef name;
	int32_t size, first_group;
	const struct vs_world *world;
	/* If it spans worlds, its members may be known only later. Its reader puts it. */
	struct vs_comm *spanning;
};

/* A window or a file. */
struct vs_otf2_object {
	enum vs_comm_type type;
	OTF2_StringRef name;
	OTF2_CommRef comm;
	uint32_t is_older; /* than the archive's events */
};

/* Of a post or a start. Their references follow that of the group of all ranks. */
#define VS_OTF2_FIRST_GROUP 1
struct vs_otf2_group {
	uint32_t index, size;
	const struct vs_process *members[];
};

struct vs_otf2 {
	struct vs_job *job;
	struct vs_window window;
	struct vs_spool spool;
	struct vs_pool pool;
	int64_t end;

	struct vs_map locations; /* by process number and thread */
	struct vs_map strings;	 /* of struct vs_otf2_string, in the order of their numbers */
	struct vs_map regions;
	struct vs_spooled comms, objects;
	uint32_t counts[VS_FILE + 1]; /* by enum vs_comm_type */
	struct vs_map numbered;	      /* by their ids */
	size_t sweep_at;
	struct vs_map requests; /* by process number: maps of the records that will end them */
	OTF2_StringRef result;	/* of the MPI call that is about to be left */

	struct vs_map groups;			     /* in the order of their indices */
	VS_ARRAY(struct vs_otf2_record) completions; /* of accesses, by the latest event */
	struct vs_holds holds;
	struct vs_lane *lane; /* of that event */

	/* For the archive, in the order of their numbers: the worlds' ranks come first. */
	VS_ARRAY(struct vs_location *) ordered;
};

struct vs_otf2_string {
	OTF2_StringRef ref;
	char text[];
};

/* NULL and "" are the string 0. Bytes that are not printable become \xNN. */
OTF2_StringRef vs_otf2_string(struct vs_otf2 *otf2, const char *text);
struct vs_location *vs_otf2_location(struct vs_otf2 *otf2, const struct vs_process *process,
				     uint32_t tid);
/* At the lane's time. */
void vs_otf2_add(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_otf2_record record);
/* When the lane's call returns, unless it fails or finds nothing. A call can have one. */
void vs_otf2_add_at_return(struct vs_otf2 *otf2, struct vs_lane *lane,
			   struct vs_otf2_record record);

/* For every event, also before the window. */
void vs_otf2_note_comm(void *otf2, const struct vs_event *event);
/* Among those of its type. */
uint32_t vs_otf2_ref(const struct vs_otf2 *otf2, const struct vs_comm *comm);
void vs_otf2_forget_comms(struct vs_otf2 *otf2);

/* MPI's messages and collectives, as the walk comes upon them. */
OTF2_RegionRole vs_otf2_role(unsigned function);
void vs_otf2_follow_mpi(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_event *event);
void vs_otf2_end_call(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_stay *call);
/* Adds `record` as a `start`, and keeps it to be added again as an `end`. */
void vs_otf2_open_request(struct vs_otf2 *otf2, struct vs_lane *lane, struct vs_otf2_record record,
			  enum vs_record_kind start, enum vs_record_kind end);
struct vs_map *vs_otf2_requests(struct vs_otf2 *otf2, const struct vs_lane *lane);
/* Takes a value of `requests`, or NULL. */
void vs_otf2_free_requests(void *requests);

/* The first comes before the walk. */
void vs_otf2_watch_windows(struct vs_otf2 *otf2);
void vs_otf2_follow_windows(struct vs_otf2 *otf2, struct vs_lane *lane,
			    const struct vs_event *event);
void vs_otf2_forget_windows(struct vs_otf2 *otf2);
void vs_otf2_follow_files(struct vs_otf2 *otf2, struct vs_lane *lane, const struct vs_event *event);

/* Returns NULL, or why it failed. */
const char *vs_otf2_write_archive(struct vs_otf2 *otf2, const char *folder);
void vs_otf2_write_definitions(struct vs_otf2 *otf2, OTF2_GlobalDefWriter *writer);

#endif
