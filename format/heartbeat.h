/*
 * A recorder's heartbeat, TRACE/hosts/PART.json. Through it the recorders of a job learn of each
 * other's progress, and readers of a host that fell silent. Hosts' clocks differ, so nothing here
 * is a time of day.
 */
#ifndef VS_FORMAT_HEARTBEAT_H
#define VS_FORMAT_HEARTBEAT_H

#include "format/identity.h"
#include "format/layout.h"

#define VS_BEAT_MS 500
#define VS_PART_SIZE 96
#define VS_BOOT_SIZE 40

/* How far the host's live ranks had got, at a moment when tracing worked. */
struct vs_sample {
	json_int_t clock_ns; /* 0 if there is none */
	json_t *events;	     /* [pid, `seq` of its latest event] for each */
};

/* Owns its JSON values, any of which may be NULL. */
struct vs_heartbeat {
	struct vs_identity identity;
	char part[VS_PART_SIZE], host[VS_HOST_SIZE], boot[VS_BOOT_SIZE];
	char scratch[PATH_MAX];
	json_int_t clock_ns; /* CLOCK_MONOTONIC when it was written */

	json_int_t drained_ns; /* the events up to then have been handed to LTTng */

	json_t *ranks;		 /* the numbers of those whose progress it sees */
	json_t *members;	 /* inside a launcher: the numbers that have come to it */
	json_int_t size;	 /* of their job, or -1 */
	json_int_t quiet_ns;	 /* since one of them completed communication */
	json_int_t job_quiet_ns; /* likewise, or a rank elsewhere that it knows of */
	json_int_t waited_ns;	 /* the longest of their present waits, since then */
	int blind;		 /* one runs untraced */
	json_t *survey;		 /* what they do while none gets on; see record/job/survey.h */
	json_int_t blocked_ns;	 /* for how long none of their threads could have released a rank */

	json_int_t orders; /* how many it has carried out */
	int closing;	   /* it empties the buffers, so the next beat may be late */
	int ending;	   /* it has its last capture */
	int finished;	   /* its part holds all that the buffers did */
	int ended;	   /* it has no more to say */
	json_t *said;	   /* the messages of a recorder that has no stderr */

	/* The events of the second are old enough to have reached the disk. */
	struct vs_sample samples[2];
};

/* False, with only `part` set, if it is missing or damaged. */
bool vs_read_heartbeat(struct vs_heartbeat *heartbeat, const char *trace, const char *part);
/* Returns 0 or a negative errno. */
int vs_write_heartbeat(const struct vs_heartbeat *heartbeat, const char *trace);
void vs_clear_heartbeat(struct vs_heartbeat *heartbeat);
char *vs_heartbeat_path(char path[PATH_MAX], const char *trace, const char *part);

/* The names of the parts that have one, sorted: an array to json_decref(). */
json_t *vs_list_heartbeats(const char *trace);
/* Whether no other part has one. It reads only the start of the folder. */
bool vs_is_only_part(const char *trace, const char *part);

/* Writes this host's name and the identity of its boot into the heartbeat. */
void vs_sign_heartbeat(struct vs_heartbeat *heartbeat);
/* Whether it was written on this host, since its last boot. */
bool vs_is_local(const struct vs_heartbeat *heartbeat);

#endif
