/* What `doctor` finds. Each check adds its section to one JSON document, and its problems. */
#ifndef VS_INSPECT_DOCTOR_CHECKUP_H
#define VS_INSPECT_DOCTOR_CHECKUP_H

#include "base/environment.h"
#include "inspect/output.h"

#include <sys/resource.h>

enum vs_limit {
	VS_MEMLOCK,
	VS_MEMLOCK_HARD,
	VS_FILES,
	VS_FILES_HARD,
	VS_STACK,
	VS_CORE,
	VS_FILE_SIZE,
	VS_ADDRESS_SPACE,
	VS_LIMITS
};

/* How a trial recording went. */
enum vs_trial {
	VS_UNTRIED,
	VS_RECORDED,
	VS_NO_INSTALLATION,
	VS_NO_SCRATCH,
	VS_LOW_LIMIT,
	VS_NO_LTTNG
};

/* What one rank tells rank 0. It must fit a launcher's 128 bytes. */
struct vs_card {
	uint64_t limits[VS_LIMITS];
	uint32_t settings; /* a bit for each rule of settings.c that it breaks */
	uint16_t mtu;	   /* the smallest of its active ports, or 0 */
	uint8_t devices, active_ports;
	uint8_t trial;
	bool is_heard;
	char host[54];
};

struct vs_checkup {
	json_t *document, *problems;
	struct vs_pool pool;
	VS_ARRAY(const char *) mpi_libraries; /* those that load */
	struct vs_launch launch;
	struct vs_card card;
	bool has_errors;
};

struct vs_problem {
	const char *kind, *text, *fix;
	bool is_error; /* rather than a warning */
};

/* Returns its object in the document. */
json_t *vs_add_problem(struct vs_checkup *checkup, struct vs_problem problem);
#define VS_WARN(checkup, ...) vs_add_problem(checkup, (struct vs_problem){ __VA_ARGS__, false })
#define VS_ERROR(checkup, ...) vs_add_problem(checkup, (struct vs_problem){ __VA_ARGS__, true })

/* In this order. `ranks` is how many this host must be able to record, or -1. */
void vs_check_devices(struct vs_checkup *checkup);
void vs_read_limits(struct vs_checkup *checkup);
void vs_check_recording(struct vs_checkup *checkup, int ranks);
void vs_check_mpi(struct vs_checkup *checkup);
/* Of `program` if it is not NULL, and else of each MPI library. */
void vs_check_layers(struct vs_checkup *checkup, const char *program);
void vs_check_settings(struct vs_checkup *checkup);
/* `cards` has one for each rank. */
void vs_compare_ranks(struct vs_checkup *checkup, const struct vs_card *cards, size_t count);

struct vs_limit_info {
	const char *key, *name;
	int resource;
	bool is_hard, is_count;
};
extern const struct vs_limit_info vs_limits[VS_LIMITS];
/* "64 KiB", "unlimited". */
const char *vs_limit_text(struct vs_pool *pool, enum vs_limit limit, uint64_t value);
json_t *vs_limits_json(const struct vs_card *card);

/* What a card shows to be wrong; `kind` is NULL if nothing is. */
struct vs_problem vs_memlock_problem(struct vs_pool *pool, const struct vs_card *card);
struct vs_problem vs_files_problem(struct vs_pool *pool, const struct vs_card *card);
struct vs_problem vs_trial_problem(struct vs_pool *pool, const struct vs_card *card);
/* The variables behind a card's `settings`, or NULL. */
const char *vs_settings_text(struct vs_pool *pool, uint32_t settings);

void vs_print_checkup(struct vs_checkup *checkup);
/* "memlock 8 MiB, open files 1024, ...". */
const char *vs_limits_text(struct vs_pool *pool, const struct vs_card *card);

#endif
