/* A stack's frames by name. */
#include "replay/symbols/code.h"

#include <inttypes.h>
#include <string.h>

#define MAX_INLINED 16

static void add_python(struct vs_pool *pool, struct vs_named_frames *frames, const char *text)
{
	char *rest = (char *)vs_text(pool, "%s", text);

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *function = strsep(&line, "\t"), *file = strsep(&line, "\t");

		if (line)
			VS_PUSH(frames->all, (struct vs_named_frame){
						     .source = { function, file,
								 (int)strtol(line, NULL, 10) } });
	}
}

static void add_native(struct vs_symbols *symbols, struct vs_named_frames *frames,
		       const struct vs_loaded *module, uint64_t address)
{
	struct vs_frame inlined[MAX_INLINED] = { 0 };
	size_t count = 1;

	if (module->owner != VS_RUNTIME_CODE)
		count = vs_symbols_look_up(symbols, module->path, module->build_id, address,
					   inlined, MAX_INLINED);
	for (size_t i = 0; i < count; i++)
		VS_PUSH(frames->all, (struct vs_named_frame){ inlined[i], module, address });
}

struct vs_named_frames vs_name_frames(struct vs_pool *pool, struct vs_symbols *symbols,
				      const struct vs_code *code, const struct vs_stack *stack)
{
	struct vs_named_frames frames = { 0 };
	const char *python = stack->python;

	for (size_t i = 0; i < stack->count; i++) {
		const struct vs_loaded *module = vs_module_at(code, stack, stack->frames[i]);

		if (module && module->owner == VS_INTERPRETER_CODE) {
			/* So that what called the interpreter does not seem to have called further.
			 */
			if (python && !*python)
				VS_PUSH(frames.all, (struct vs_named_frame){ .module = module });
			else if (python)
				add_python(pool, &frames, python);
			python = NULL;
		} else if (module) {
			add_native(symbols, &frames, module, stack->frames[i] - module->bias);
		}
	}
	if (python)
		add_python(pool, &frames, python);
	return frames;
}

const char *vs_function_of(struct vs_symbols *symbols, const struct vs_named_frame *frame)
{
	const struct vs_loaded *module = frame->module;

	if (module && module->owner == VS_RUNTIME_CODE)
		return vs_symbols_function(symbols, module->path, module->build_id, frame->address);
	if (!module || !frame->source.function)
		return frame->source.function;
	return vs_demangled(vs_symbols_pool(symbols), frame->source.function);
}

static bool is_runtime(const struct vs_named_frame *frame)
{
	return frame->module && frame->module->owner == VS_RUNTIME_CODE;
}

static bool is_interpreter(const struct vs_named_frame *frame)
{
	return frame->module && frame->module->owner == VS_INTERPRETER_CODE;
}

static const char *frame_text(struct vs_pool *pool, struct vs_symbols *symbols,
			      const struct vs_named_frame *frame)
{
	const char *function = vs_function_of(symbols, frame);

	if (function && !strncmp(function, "PMPI_", strlen("PMPI_")))
		function++;
	if (frame->source.file)
		return vs_join(
			pool, function, "  ",
			vs_text(pool, "%s:%d", basename(frame->source.file), frame->source.line));
	if (is_runtime(frame) || is_interpreter(frame))
		return vs_join(pool, function, "  ", basename(frame->module->path));
	/* Two calls in one function are two places. */
	return vs_join(
		pool, function, "  ",
		vs_text(pool, "%s+0x%" PRIx64, basename(frame->module->path), frame->address));
}

static bool is_start_up(const struct vs_named_frame *frame)
{
	return is_runtime(frame) || vs_same_text(frame->source.function, "_start");
}

struct vs_frame_texts vs_code_frames(struct vs_pool *pool, const struct vs_code *code,
				     struct vs_symbols *symbols, uint32_t id, bool is_whole)
{
	const struct vs_stack *stack = vs_map_get(&code->stacks, VS_KEY(id));
	VS_FREED struct vs_named_frames frames = { 0 };
	struct vs_frame_texts texts = { 0 };
	size_t inner = 0, outer;

	if (stack)
		frames = vs_name_frames(pool, symbols, code, stack);
	outer = frames.all.len;
	while (!is_whole && outer && is_start_up(&frames.all.at[outer - 1]))
		outer--;
	while (!is_whole && inner + 1 < outer && is_runtime(&frames.all.at[inner + 1]) &&
	       is_runtime(&frames.all.at[inner]))
		inner++;
	/* A runtime's own thread has nothing else. */
	for (size_t i = outer ?: frames.all.len; i-- > inner;) {
		const char *text = frame_text(pool, symbols, &frames.all.at[i]);

		if (!texts.all.len || !is_runtime(&frames.all.at[i]) ||
		    strcmp(text, texts.all.at[texts.all.len - 1]) != 0)
			VS_PUSH(texts.all, text);
	}
	return texts;
}
