/* Which of a stack's frames is the line that the user wants. */
#include "replay/symbols/code.h"
#include "tracepoints/mpi_calls.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define MAX_CALLERS 6

enum merit { NO_PLACE, IN_LIBRARY, IN_PYTHONS_LIBRARY, NOT_SURELY_OWN, IN_HEADER, OWN_LINE };

static bool is_system_header(const char *file)
{
	return !fnmatch("/usr/include/*", file, 0) || !fnmatch("*/infiniband/*.h", file, 0) ||
	       !fnmatch("*/rdma/fi_*.h", file, 0) || !fnmatch("*/rdma/fabric.h", file, 0);
}

static enum merit merit_of(const struct vs_named_frame *frame)
{
	static const enum merit of_script[] = { [VS_USERS_CODE] = OWN_LINE,
						[VS_PACKAGED_CODE] = NOT_SURELY_OWN,
						[VS_LIBRARY_CODE] = IN_PYTHONS_LIBRARY };
	const char *function = frame->source.function, *file = frame->source.file;
	const struct vs_loaded *module = frame->module;

	if (!module)
		return of_script[vs_owner_of_script(file)];
	/* A binding, or a profiling tool's wrapper, has the name of an MPI function. */
	if (module->owner >= VS_INTERPRETER_CODE || (file && is_system_header(file)) ||
	    (function && (vs_mpi_function_named(function) >= 0 || !strcmp(function, "_start"))))
		return NO_PLACE;
	/* An installed program that does all its work in a library says nothing of where it is. */
	if (module->owner == VS_LIBRARY_CODE || (!file && !fnmatch("/usr/bin/*", module->path, 0)))
		return IN_LIBRARY;
	if (!file || module->owner == VS_PACKAGED_CODE)
		return NOT_SURELY_OWN;
	return fnmatch("*.@(h|hh|hpp|hxx)", file, FNM_EXTMATCH) ? OWN_LINE : IN_HEADER;
}

static const char *source_text(struct vs_pool *pool, const struct vs_named_frame *frame)
{
	const struct vs_frame *source = &frame->source;

	if (source->file)
		return vs_text(pool, "%s:%d", basename(source->file), source->line);
	return vs_join(
		pool, vs_text(pool, "%s+0x%" PRIx64, basename(frame->module->path), frame->address),
		" in ", source->function ? vs_demangled(pool, source->function) : NULL);
}

static const char *python_function(const struct vs_named_frame *frame)
{
	return frame->module || !strcmp(frame->source.function, "<module>")
		       ? NULL
		       : frame->source.function;
}

static const char *line_text(struct vs_pool *pool, const struct vs_named_frame *frame)
{
	return vs_join(pool, source_text(pool, frame), " in ", python_function(frame));
}

/* Not a decorator, nor the glue between Python and a library. */
static bool is_entry(const struct vs_named_frame *frame)
{
	if (frame->module)
		return !vs_is_python_glue(frame->module->path);
	return *frame->source.file != '<' &&
	       fnmatch("@([_<]*|*wrap*|inner|decorate*)", frame->source.function, FNM_EXTMATCH);
}

/* The function of another's library that the best frame has called. */
static const char *find_entry(struct vs_pool *pool, struct vs_symbols *symbols,
			      const struct vs_named_frames *frames, size_t best)
{
	const struct vs_named_frame *own = &frames->all.at[best];

	for (size_t i = best; i--;) {
		const struct vs_named_frame *frame = &frames->all.at[i];
		const char *name;

		if (!merit_of(frame) || (frame->module && frame->module == own->module) ||
		    !is_entry(frame))
			continue;
		name = vs_function_of(symbols, frame);
		return name ? vs_text(pool, "%.*s", (int)strcspn(name + 1, "(") + 1, name) : NULL;
	}
	return NULL;
}

static const char *list_callers(struct vs_pool *pool, const struct vs_named_frames *frames,
				size_t best)
{
	const char *callers = NULL, *previous = line_text(pool, &frames->all.at[best]);

	for (size_t i = best + 1, count = 0; i < frames->all.len && count < MAX_CALLERS; i++) {
		const struct vs_named_frame *frame = &frames->all.at[i];
		const char *text;

		if (!merit_of(frame) || merit_of(frame) == IN_PYTHONS_LIBRARY ||
		    (frame->module && vs_is_python_glue(frame->module->path)))
			continue;
		text = line_text(pool, frame);
		if (strcmp(text, previous) != 0)
			callers = vs_join(pool, callers, " < ", text);
		previous = text;
		count++;
	}
	return callers;
}

/* The outermost function of a runtime, before the first frame that is anyone else's. */
static const char *find_inside(struct vs_symbols *symbols, const struct vs_named_frames *frames)
{
	const struct vs_named_frame *outermost = NULL;

	VS_EACH(frame, frames->all) {
		if (merit_of(frame) || frame->module->owner == VS_INTERPRETER_CODE)
			break;
		if (frame->module->owner == VS_RUNTIME_CODE)
			outermost = frame;
	}
	return outermost ? vs_function_of(symbols, outermost) : NULL;
}

/* The sentences go to `pool`. */
static struct vs_site resolve(struct vs_symbols *symbols, struct vs_pool *pool,
			      const struct vs_code *code, const struct vs_stack *stack)
{
	VS_FREED struct vs_named_frames frames = vs_name_frames(pool, symbols, code, stack);
	struct vs_site site = { .inside = find_inside(symbols, &frames) };
	enum merit merit = NO_PLACE;
	size_t best = 0;

	for (size_t i = 0; i < frames.all.len; i++) {
		if (merit_of(&frames.all.at[i]) <= merit)
			continue;
		merit = merit_of(&frames.all.at[i]);
		best = i;
	}
	if (!merit)
		return site;
	site.source = source_text(pool, &frames.all.at[best]);
	site.function = python_function(&frames.all.at[best]);
	site.through = find_entry(pool, symbols, &frames, best);
	site.line = vs_join(pool, site.through, ", ", line_text(pool, &frames.all.at[best]));
	site.callers = list_callers(pool, &frames, best);
	return site;
}

void vs_code_look_up_all(const struct vs_code *code, struct vs_symbols *symbols,
			 bool (*goes_on)(void *data), void *data)
{
	struct vs_pool pool = { 0 };

	VS_EACH_VALUE(struct vs_stack, stack, code->stacks) {
		if (goes_on(data))
			resolve(symbols, &pool, code, stack);
		vs_pool_clear(&pool);
	}
	for (uint32_t i = 0; i < code->captures && goes_on(data); i++) {
		free(vs_code_frames(&pool, code, symbols, VS_FIRST_CAPTURE + i, true).all.at);
		vs_pool_clear(&pool);
	}
}

/* Most ranks have the same stacks, though at other addresses. */
static struct vs_site shared_site(struct vs_symbols *symbols, const struct vs_code *code,
				  const struct vs_stack *stack)
{
	struct vs_key key = VS_KEY(vs_digest(stack->python, strlen(stack->python)));
	struct vs_site *site;

	for (size_t i = 0; i < stack->count; i++) {
		const struct vs_loaded *module = vs_module_at(code, stack, stack->frames[i]);

		if (module)
			key.part[1] = vs_digest((uint64_t[]){ key.part[1], (uintptr_t)module->path,
							      stack->frames[i] - module->bias },
						3 * sizeof(uint64_t));
	}
	site = vs_map_get(vs_symbols_sites(symbols), key);
	if (!site) {
		site = vs_map_ensure(vs_symbols_sites(symbols), key, sizeof(*site));
		*site = resolve(symbols, vs_symbols_pool(symbols), code, stack);
	}
	return *site;
}

struct vs_site vs_code_site(const struct vs_code *code, struct vs_symbols *symbols, uint32_t id)
{
	struct vs_stack *stack = id ? vs_map_get(&code->stacks, VS_KEY(id)) : NULL;

	if (!stack)
		return (struct vs_site){ 0 };
	if (!stack->is_resolved)
		stack->site = shared_site(symbols, code, stack);
	stack->is_resolved = true;
	return stack->site;
}
