#include "inspect/doctor/versions.h"

#include "inspect/doctor/subprocess.h"
#include "tracepoints/versions.h"

#include <string.h>
#include <unistd.h>

struct number {
	unsigned major, minor, release;
};

struct question {
	const char *path, *function;
	struct number (*call)(void *function);
};

/* The number comes last, after whatever the library prints. */
static int answer(const void *data)
{
	const struct question *question = data;
	void *function = vs_find_in_library(question->path, question->function);
	struct number number;

	if (!function)
		return EXIT_FAILURE;
	number = question->call(function);
	return write(STDOUT_FILENO, &number, sizeof(number)) != sizeof(number);
}

static bool ask(struct question question, struct number *number)
{
	struct vs_answer got = vs_run_in_child(answer, &question, STDOUT_FILENO);
	bool has_told = !got.status && got.size >= sizeof(*number);

	if (has_told)
		memcpy(number, got.bytes + got.size - sizeof(*number), sizeof(*number));
	free(got.bytes);
	return has_told;
}

static const struct vs_version untold = { NULL, VS_UNSURE, "it did not tell its version" };

static struct number call_ucx(void *function)
{
	struct number number = { 0 };

	((void (*)(unsigned *, unsigned *, unsigned *))function)(&number.major, &number.minor,
								 &number.release);
	return number;
}

struct vs_version vs_ucx_version(struct vs_pool *pool, const char *path)
{
	struct number number;
	const char *text;

	if (!ask((struct question){ path, "ucp_get_version", call_ucx }, &number))
		return untold;
	text = vs_text(pool, "%u.%u.%u", number.major, number.minor, number.release);
	if (number.major != 1 || number.minor < VS_OLDEST_UCX_MINOR)
		return (struct vs_version){ text, VS_UNSEEN,
					    vs_text(pool,
						    "the versions that are known are 1.%d to 1.%d",
						    VS_OLDEST_UCX_MINOR, VS_NEWEST_UCT_MINOR) };
	if (number.minor > VS_NEWEST_UCT_MINOR)
		return (struct vs_version){ text, VS_PARTLY_SEEN,
					    vs_text(pool,
						    "only UCP's calls are recorded, as its "
						    "transports are known up to 1.%d",
						    VS_NEWEST_UCT_MINOR) };
	return (struct vs_version){ text, VS_SEEN, NULL };
}

static struct number call_libfabric(void *function)
{
	uint32_t code = ((uint32_t(*)(void))function)();

	return (struct number){ code >> 16, code & UINT16_MAX, 0 };
}

struct vs_version vs_libfabric_version(struct vs_pool *pool, const char *path)
{
	struct number number;
	const char *text;

	if (!ask((struct question){ path, "fi_version", call_libfabric }, &number))
		return untold;
	text = vs_text(pool, "%u.%u", number.major, number.minor);
	if (!number.major || number.major > VS_NEWEST_LIBFABRIC_MAJOR ||
	    (number.major == 1 && number.minor < VS_OLDEST_LIBFABRIC_MINOR))
		return (struct vs_version){
			text, VS_UNSEEN,
			vs_text(pool, "the versions that are known are 1.%d to %d.x",
				VS_OLDEST_LIBFABRIC_MINOR, VS_NEWEST_LIBFABRIC_MAJOR)
		};
	return (struct vs_version){ text, VS_SEEN, NULL };
}

/* Before 2.9, the minor number had one digit. */
static struct number call_nccl(void *function)
{
	unsigned code = 0, per_major;

	((int (*)(unsigned *))function)(&code);
	per_major = code < VS_NCCL_VERSION(1, 0) ? 1000 : VS_NCCL_VERSION(1, 0);
	return (struct number){ code / per_major, code % per_major / 100, code % 100 };
}

struct vs_version vs_nccl_version(struct vs_pool *pool, const char *path)
{
	struct number number;
	const char *text;
	unsigned code;

	if (!ask((struct question){ path, "ncclGetVersion", call_nccl }, &number))
		return untold;
	text = vs_text(pool, "%u.%u.%u", number.major, number.minor, number.release);
	code = VS_NCCL_VERSION(number.major, number.minor);
	if (strstr(path, "librccl"))
		return (struct vs_version){ text, VS_UNSEEN, "RCCL is not known" };
	if (code < VS_OLDEST_NCCL || code >= VS_TOO_NEW_NCCL)
		return (struct vs_version){
			text, VS_UNSEEN,
			vs_text(pool, "the versions that are known are 2.%d to 2.%d",
				VS_OLDEST_NCCL / 100 % 100, VS_TOO_NEW_NCCL / 100 % 100 - 1)
		};
	if (code < VS_OLDEST_PROFILED_NCCL)
		return (struct vs_version){
			text, VS_PARTLY_SEEN,
			"only its calls are recorded, as its profiler interface is too old"
		};
	return (struct vs_version){ text, VS_SEEN, NULL };
}
