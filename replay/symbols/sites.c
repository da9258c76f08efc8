#include "replay/symbols/sites.h"

#include "replay/symbols/symbols.h"
#include "tracepoints/schema.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define FIRST_CAPTURE 0x80000000U
#define MAX_INLINED 16
#define MAX_CALLERS 6
#define KEPT_FRAMES 4

struct module {
	uint64_t bias, start, end;
	char *path, *build_id;
	bool is_runtime;
};

struct stack {
	size_t modules_then; /* a later module may have taken over the addresses */
	bool resolved;
	struct vs_site site;
	size_t count;
	uint64_t frames[];
};

struct vs_code {
	VS_ARRAY(struct module) modules;
	struct vs_map stacks;
	uint32_t captures;
	struct vs_stack_frame frames[KEPT_FRAMES]; /* latest first */
};

struct user_line {
	const char *text;
	int merit;
};

/* Never the user's own, wherever they are installed. */
static const char *const runtimes[] = {
	"libmpi.so*",	 "libmpi_*",	  "libmpich*",	"libmpifort*", "libmpicxx*",
	"libopen-*",	 "mca_*",	  "libmca_*",	"libpmi*",     "libuc[cmpst]*",
	"libfabric*",	 "libibverbs*",	  "librdmacm*", "lib*-rdmav*", "libmlx[45]*",
	"libverbscope*", "libc.so*",	  "ld-linux*",	"libpthread*", "libgfortran*",
	"libstdc++*",	 "libgcc_s*",	  "libgomp*",	"lib[at]san*", "linux-vdso*",
	"\\[*",		 "liblttng-ust*", "libevent*",	"libnccl*",    "libgloo*",
	"libcuda.so*",	 "libcudart*",
};

static bool is_runtime(const char *path)
{
	for (size_t i = 0; i < VS_COUNT(runtimes); i++)
		if (!fnmatch(runtimes[i], basename(path), 0))
			return true;
	return false;
}

struct vs_code *vs_code_new(void)
{
	return VS_NEW(struct vs_code);
}

void vs_code_free(struct vs_code *code)
{
	VS_EACH(module, code->modules) {
		free(module->path);
		free(module->build_id);
	}
	free(code->modules.at);
	vs_map_clear(&code->stacks, free);
	free(code);
}

void vs_code_add_module(struct vs_code *code, const struct vs_ev_module *module)
{
	VS_PUSH(code->modules,
		(struct module){ module->bias, module->start, module->end, vs_strdup(module->path),
				 vs_strdup(module->build_id), is_runtime(module->path) });
}

static void add_stack(struct vs_code *code, uint32_t id, const uint64_t *frames, size_t count)
{
	struct stack *stack = vs_alloc(1, sizeof(*stack) + count * sizeof(*frames));

	stack->modules_then = code->modules.len;
	stack->count = count;
	for (size_t i = 0; i < count; i++)
		stack->frames[i] = frames[i];
	free(vs_map_put(&code->stacks, VS_KEY(id), stack));
}

void vs_code_add_stack(struct vs_code *code, const struct vs_ev_stack *stack)
{
	if (!stack->buffer) {
		add_stack(code, stack->id, stack->frames, stack->frames_len);
	} else if (stack->frames_len) {
		memmove(code->frames + 1, code->frames,
			sizeof(code->frames) - sizeof(*code->frames));
		code->frames[0] =
			(struct vs_stack_frame){ stack->head.tid,  stack->head.seq, stack->buffer,
						 stack->frames[0], stack->sp,	    stack->fp,
						 stack->cfa };
	}
}

const struct vs_stack_frame *vs_code_frame_of(const struct vs_code *code, uint64_t buffer)
{
	for (size_t i = 0; i < KEPT_FRAMES && code->frames[i].buffer; i++)
		if (code->frames[i].buffer == buffer)
			return &code->frames[i];
	return NULL;
}

uint32_t vs_code_add_capture(struct vs_code *code, const uint64_t *frames, size_t count)
{
	if (!count)
		return 0;
	add_stack(code, FIRST_CAPTURE + code->captures, frames, count);
	return FIRST_CAPTURE + code->captures++;
}

static const struct module *module_at(const struct vs_code *code, const struct stack *stack,
				      uint64_t address)
{
	const struct module *found = NULL;

	for (size_t i = 0; i < code->modules.len && !(found && i >= stack->modules_then); i++)
		if (address >= code->modules.at[i].start && address < code->modules.at[i].end)
			found = &code->modules.at[i];
	return found;
}

static bool locate_in(const struct module *module, uint64_t address, struct vs_in_file *place)
{
	if (!module || module->is_runtime)
		return false;
	*place = (struct vs_in_file){ module->path, module->build_id, address - module->bias };
	return true;
}

bool vs_code_locate(const struct vs_code *code, uint64_t address, struct vs_in_file *place)
{
	for (size_t i = code->modules.len; i--;)
		if (address >= code->modules.at[i].start && address < code->modules.at[i].end)
			return locate_in(&code->modules.at[i], address, place);
	return false;
}

bool vs_code_locate_caller(const struct vs_code *code, uint32_t id, struct vs_in_file *place)
{
	const struct stack *stack = vs_map_get(&code->stacks, VS_KEY(id));

	for (size_t i = 0; stack && i < stack->count; i++)
		if (locate_in(module_at(code, stack, stack->frames[i]), stack->frames[i], place))
			return true;
	return false;
}

bool vs_code_is_in_runtime(const struct vs_code *code, uint32_t id)
{
	const struct stack *stack = vs_map_get(&code->stacks, VS_KEY(id));
	const struct module *module =
		stack && stack->count ? module_at(code, stack, stack->frames[0]) : NULL;

	return module && module->is_runtime;
}

/* A binding or a profiling tool's wrapper: mpi_bcast_, MPI_Bcast, mpi_bcast_f08ts_. */
static bool wraps_mpi(const char *function)
{
	function += *function == 'p' || *function == 'P';
	if (strncasecmp(function, "mpi_", 4) != 0)
		return false;
	for (unsigned i = 0; i < VS_MPI_FUNCTIONS; i++) {
		const char *name = vs_mpi_function_name(i), *rest = function + strlen(name);

		if (!strncasecmp(function, name, strlen(name)) &&
		    (!rest[strspn(rest, "_")] || !strncmp(rest, "_f08", 4)))
			return true;
	}
	return false;
}

/* Higher is more likely to be the line that the user wants. Below zero is not theirs at all. */
static int merit_of(const struct vs_frame *frame, const char *path)
{
	if (frame->function && (wraps_mpi(frame->function) || !strcmp(frame->function, "_start")))
		return -1;
	if (!frame->file)
		return fnmatch("/usr/lib*", path, 0) && fnmatch("/lib*", path, 0) ? 1 : 0;
	if (!fnmatch("/usr/include/*", frame->file, 0) ||
	    !fnmatch("*/infiniband/*.h", frame->file, 0) ||
	    !fnmatch("*/rdma/fi_*.h", frame->file, 0) ||
	    !fnmatch("*/rdma/fabric.h", frame->file, 0))
		return -1;
	return fnmatch("*.@(h|hh|hpp|hxx)", frame->file, FNM_EXTMATCH) ? 3 : 2;
}

static const char *line_text(struct vs_pool *pool, const struct vs_frame *frame,
			     const struct module *module, uint64_t address)
{
	if (frame->file)
		return vs_text(pool, "%s:%d", basename(frame->file), frame->line);
	if (frame->function)
		return vs_text(pool, "%s+0x%" PRIx64 " in %s", basename(module->path), address,
			       vs_demangled(pool, frame->function));
	return vs_text(pool, "%s+0x%" PRIx64, basename(module->path), address);
}

/* The sentences go to `pool`. */
static struct vs_site resolve(struct vs_symbols *symbols, struct vs_pool *pool,
			      const struct vs_code *code, const struct stack *stack)
{
	VS_ARRAY(struct user_line) lines = { 0 };
	const struct module *library = NULL;
	struct vs_site site = { 0 };
	uint64_t entered_at = 0;
	size_t best = 0;

	for (size_t i = 0; i < stack->count; i++) {
		const struct module *module = module_at(code, stack, stack->frames[i]);
		uint64_t address = module ? stack->frames[i] - module->bias : 0;
		struct vs_frame frames[MAX_INLINED];
		size_t count;

		if (!module || module->is_runtime) {
			if (module && !lines.len) {
				library = module;
				entered_at = address;
			}
			continue;
		}
		count = vs_symbols_look_up(symbols, module->path, module->build_id, address, frames,
					   MAX_INLINED);
		for (size_t k = 0; k < count; k++) {
			int merit = merit_of(&frames[k], module->path);

			if (merit < 0)
				continue;
			VS_PUSH(lines,
				(struct user_line){ line_text(pool, &frames[k], module, address),
						    merit });
			if (merit > lines.at[best].merit)
				best = lines.len - 1;
		}
	}
	if (library)
		site.inside =
			vs_symbols_function(symbols, library->path, library->build_id, entered_at);
	site.line = lines.len ? lines.at[best].text : NULL;
	for (size_t i = best + 1; i < lines.len && i <= best + MAX_CALLERS; i++)
		if (strcmp(lines.at[i].text, lines.at[i - 1].text) != 0)
			site.callers = vs_join(pool, site.callers, " < ", lines.at[i].text);
	free(lines.at);
	return site;
}

void vs_code_look_up_all(const struct vs_code *code, struct vs_symbols *symbols,
			 bool (*goes_on)(void *data), void *data)
{
	struct vs_pool pool = { 0 };

	VS_EACH_VALUE(struct stack, stack, code->stacks) {
		if (goes_on(data))
			resolve(symbols, &pool, code, stack);
		vs_pool_clear(&pool);
	}
}

struct vs_site vs_code_site(const struct vs_code *code, struct vs_symbols *symbols, uint32_t id)
{
	struct stack *stack = id ? vs_map_get(&code->stacks, VS_KEY(id)) : NULL;

	if (!stack)
		return (struct vs_site){ 0 };
	if (!stack->resolved)
		stack->site = resolve(symbols, vs_symbols_pool(symbols), code, stack);
	stack->resolved = true;
	return stack->site;
}
