/*
 * Many recorders in one process, by a made-up clock. Each has one made-up rank of its own number.
 * Their files are real, and what they do with them is counted. There is one crowd at a time.
 */
#ifndef VS_TESTS_CLUSTER_CROWD_H
#define VS_TESTS_CLUSTER_CROWD_H

#include <stdbool.h>

#define CROWD_TICKS_IN_SECOND 10

enum crowd_conduct {
	CROWD_COMPUTES,
	CROWD_WAITS,
	CROWD_POLLS,
	CROWD_GETS_ON,
	CROWD_IS_SILENT, /* the whole host */
	CROWD_MEETS,	 /* the recorder, for at most 18 s */
	CROWD_HAS_MET,
};

struct crowd_host {
	enum crowd_conduct conduct;
	bool leads;		 /* the watchdogs, or the meeting */
	int endings, snapshots;	 /* how often its watchdog asked for one */
	bool saw_all;		 /* in the meeting */
	int clocks_heard, heard; /* how often it noted another's clock, and another its */
};

/* Files that were read or written, and names that were listed. */
extern long crowd_operations;

/* With --stall-timeout, and a suspicion after 2 s. The hosts last until crowd_close(). */
struct crowd_host *crowd_open(const char *trace, int hosts, int limit_s);
void crowd_run(int ticks);
void crowd_close(void);

#endif
