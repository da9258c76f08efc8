#include "replay/symbols/code.h"

#include <string.h>

struct vs_code *vs_code_new(void)
{
	return VS_NEW(struct vs_code);
}

void vs_code_free(struct vs_code *code)
{
	free(code->modules.at);
	vs_map_clear(&code->stacks, free);
	free(code);
}

void vs_code_add_module(struct vs_code *code, struct vs_symbols *symbols,
			const struct vs_ev_module *module)
{
	struct vs_code_file file =
		vs_symbols_file(symbols, module->path ?: "", module->build_id ?: "");

	VS_PUSH(code->modules, (struct vs_loaded){ module->bias, module->start, module->end,
						   file.path, file.build_id, file.owner });
}

static void add_stack(struct vs_code *code, uint32_t id, const uint64_t *frames, size_t count,
		      const char *python)
{
	struct vs_stack *stack =
		vs_alloc(1, sizeof(*stack) + count * sizeof(*frames) + strlen(python) + 1);

	stack->python = memcpy(stack->frames + count, python, strlen(python));
	stack->modules_then = code->modules.len;
	stack->count = count;
	for (size_t i = 0; i < count; i++)
		stack->frames[i] = frames[i];
	free(vs_map_put(&code->stacks, VS_KEY(id), stack));
}

void vs_code_add_stack(struct vs_code *code, const struct vs_ev_stack *stack)
{
	if (!stack->buffer) {
		add_stack(code, stack->id, stack->frames, stack->frames_len, stack->python ?: "");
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
	for (size_t i = 0; i < VS_KEPT_FRAMES && code->frames[i].buffer; i++)
		if (code->frames[i].buffer == buffer)
			return &code->frames[i];
	return NULL;
}

uint32_t vs_code_add_capture(struct vs_code *code, const struct vs_ev_thread_state *thread)
{
	if (!thread->frames_len)
		return 0;
	add_stack(code, VS_FIRST_CAPTURE + code->captures, thread->frames, thread->frames_len,
		  thread->python ?: "");
	return VS_FIRST_CAPTURE + code->captures++;
}

static bool spans(const struct vs_loaded *module, uint64_t address)
{
	return address >= module->start && address < module->end;
}

/* RHEL 8's has a gap between its segments, in which other libraries come to lie. */
static bool is_loader(const struct vs_loaded *module)
{
	return !strncmp(basename(module->path), "ld-", strlen("ld-"));
}

const struct vs_loaded *vs_module_at(const struct vs_code *code, const struct vs_stack *stack,
				     uint64_t address)
{
	const struct vs_loaded *found = NULL;

	for (size_t i = 0; i < code->modules.len && !(found && i >= stack->modules_then); i++)
		if (spans(&code->modules.at[i], address) &&
		    !(found && is_loader(&code->modules.at[i])))
			found = &code->modules.at[i];
	return found;
}

static bool locate_in(const struct vs_loaded *module, uint64_t address, struct vs_in_file *place)
{
	if (!module || module->owner == VS_RUNTIME_CODE)
		return false;
	*place = (struct vs_in_file){ module->path, module->build_id, address - module->bias };
	return true;
}

bool vs_code_locate(const struct vs_code *code, uint64_t address, struct vs_in_file *place)
{
	for (size_t i = code->modules.len; i--;)
		if (spans(&code->modules.at[i], address) && !is_loader(&code->modules.at[i]))
			return locate_in(&code->modules.at[i], address, place);
	return false;
}

bool vs_code_locate_caller(const struct vs_code *code, uint32_t id, struct vs_in_file *place)
{
	const struct vs_stack *stack = vs_map_get(&code->stacks, VS_KEY(id));

	for (size_t i = 0; stack && i < stack->count; i++)
		if (locate_in(vs_module_at(code, stack, stack->frames[i]), stack->frames[i], place))
			return true;
	return false;
}

bool vs_code_is_in_runtime(const struct vs_code *code, uint32_t id)
{
	const struct vs_stack *stack = vs_map_get(&code->stacks, VS_KEY(id));
	const struct vs_loaded *module =
		stack && stack->count ? vs_module_at(code, stack, stack->frames[0]) : NULL;

	return module && module->owner == VS_RUNTIME_CODE;
}

uint64_t vs_code_digest(const struct vs_code *code, uint32_t id)
{
	struct vs_stack *stack = vs_map_get(&code->stacks, VS_KEY(id));

	if (!stack || stack->digest)
		return stack ? stack->digest : 0;
	stack->digest = vs_digest(stack->python, strlen(stack->python));
	for (size_t i = 0; i < stack->count; i++) {
		const struct vs_loaded *module = vs_module_at(code, stack, stack->frames[i]);

		if (module && module->owner < VS_INTERPRETER_CODE)
			stack->digest = vs_digest(
				(uint64_t[]){ stack->digest, stack->frames[i] - module->bias },
				2 * sizeof(uint64_t));
	}
	return stack->digest;
}
