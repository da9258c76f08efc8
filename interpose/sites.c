#include "interpose/sites.h"

#include "interpose/chains.h"
#include "interpose/hash.h"
#include "interpose/modules.h"
#include "interpose/process.h"
#include "interpose/python.h"
#include "interpose/resolve.h"
#include "interpose/walk.h"

#include <dlfcn.h>
#include <string.h>
#include <unwind.h>

#define SLOTS 32768
#define MAX_PROBES 64
#define SHORTCUT_PROBES 32
/* Each takes up to three slots, and 3 KB of the trace. */
#define MAX_PYTHON_SITES 6144
#define DEPENDS_ON_CHAIN UINT32_MAX

/* Its number in DWARF. */
#ifdef __aarch64__
#define FRAME_POINTER 29
#else
#define FRAME_POINTER 6
#endif

/* What a hash stands for. */
enum { STACK = 1, MODULE, CALLER, PYTHON_CALL };
enum { CALLER_IS_USER = 1, CALLER_IS_MPI };

/* The frame that a buffer lies in. It has been found once it has a `cfa`. */
struct holder {
	uintptr_t caller, buffer;
	unsigned frames;
	uint64_t call, sp, fp, cfa;
};

struct vs_shortcut vs_shortcuts[VS_SHORTCUTS];

/* Only ever added to. Two threads that race both emit, which is harmless. */
static struct slot {
	_Atomic uint64_t hash;
	_Atomic uint32_t value;
} slots[SLOTS];
static _Atomic uint32_t last_stack, python_sites;

static struct slot *find_slot(uint64_t hash, bool may_add)
{
	hash |= 1ULL << 63;
	for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
		struct slot *slot = &slots[(hash + probe) % SLOTS];
		uint64_t found = slot->hash;

		if (!found && !may_add)
			return NULL;
		if (!found && atomic_compare_exchange_strong(&slot->hash, &found, hash))
			return slot;
		if (found == hash)
			return slot;
	}
	return NULL;
}

/* The slot of `hash`, whose value is 0 if it is new. NULL when the table is full. */
static struct slot *slot_of(uint64_t hash)
{
	return find_slot(hash, true);
}

static void describe_module_of(uint64_t address)
{
	struct vs_module module;
	struct slot *slot;
	uint64_t hash;

	if (!vs_find_module(address, &module))
		return;
	hash = vs_mix(vs_mix(MODULE, module.start), module.end);
	for (const char *at = module.name; *at; at++)
		hash = vs_mix(hash, (uint8_t)*at);
	slot = slot_of(hash);
	if (slot && slot->value)
		return;
	vs_emit_module(&module);
	if (slot)
		slot->value = 1;
}

static uint32_t emit_stack(const uint64_t *frames, unsigned count, const char *python)
{
	uint32_t id;

	for (unsigned i = 0; i < count; i++)
		describe_module_of(frames[i]);
	id = ++last_stack;
	vs_emit_as(vs_self.tid, vs_self.call,
		   VS_EVENT(stack, .id = id, .frames = frames, .frames_len = (uint16_t)count,
			    .python = python));
	return id;
}

/* Apart, so that only Python's stacks need the room. */
__attribute__((noinline)) static uint32_t emit_with_python(const uint64_t *frames, unsigned count,
							   bool may_be_broken)
{
	char python[VS_PYTHON_TEXT_SIZE] = "";

	vs_add_own_python_stack(&(struct vs_python_text){ python, sizeof(python), 0 },
				may_be_broken);
	return emit_stack(frames, count, python);
}

uint32_t vs_intern_stack(const uint64_t *frames, unsigned count, bool with_python)
{
	uint64_t python = with_python ? vs_own_python_hash() : 0, hash = vs_mix(STACK, python);
	struct slot *slot;
	uint32_t id;

	for (unsigned i = 0; i < count; i++)
		hash = vs_mix(hash, frames[i]);
	slot = slot_of(hash);
	if (!slot || slot->value)
		return slot ? slot->value : 0;
	id = python ? emit_with_python(frames, count, false) : emit_stack(frames, count, "");
	slot->value = id;
	return id;
}

uint32_t vs_site(const void *caller)
{
	uint64_t frame = (uintptr_t)caller - 1;

	return caller ? vs_intern_stack(&frame, 1, false) : 0;
}

static uint32_t unwind(struct vs_walk *walk, const void *caller, unsigned limit, bool with_python)
{
	walk->limit = limit;
	walk->is_far_enough = NULL;
	vs_walk_stack(walk, caller);
	return walk->count ? vs_intern_stack(walk->frames, walk->count, with_python)
			   : vs_site(caller);
}

uint32_t vs_stack(const void *caller)
{
	struct vs_walk walk;

	return unwind(&walk, caller, VS_MAX_FRAMES, vs_has_python);
}

uint32_t vs_last_stack(const void *caller)
{
	struct vs_walk walk = { .limit = VS_MAX_FRAMES };

	if (!vs_has_python)
		return vs_stack(caller);
	vs_walk_stack(&walk, caller);
	return emit_with_python(walk.frames, walk.count, true);
}

uint32_t vs_python_site(const char *frames)
{
	return emit_stack(NULL, 0, frames);
}

static bool lies_in_mpi4py(const void *caller)
{
	struct vs_module module;

	return vs_find_module((uintptr_t)caller, &module) && strstr(module.name, "/mpi4py/MPI.");
}

/* The rest of the table is kept for the stacks of failures. */
static struct slot *python_slot(uint64_t hash)
{
	return find_slot(hash, python_sites < MAX_PYTHON_SITES);
}

/* mpi4py has no line of the user's, but compiled code may reach one call from several. */
uint32_t vs_site_through(const void *caller, const void *frame)
{
	uint64_t python = vs_has_python ? vs_own_python_hash() : 0;
	uint64_t hash = vs_mix(python + (uintptr_t)frame, (uintptr_t)caller ^ PYTHON_CALL);
	struct slot *slot = python ? python_slot(hash) : NULL;

	if (slot && !slot->value && !lies_in_mpi4py(caller))
		slot->value = DEPENDS_ON_CHAIN;
	if (slot && slot->value == DEPENDS_ON_CHAIN)
		slot = python_slot(vs_mix(hash, vs_chain_site(caller, frame)));
	if (!slot)
		return vs_chain_site(caller, frame);
	if (!slot->value) {
		python_sites++;
		slot->value = vs_stack(caller);
	}
	return slot->value;
}

static void keep_shortcut(struct vs_shortcut *shortcut, const void *caller, const void *frame,
			  const struct vs_walk *walk, uint32_t site)
{
	struct vs_return *outer = shortcut->returns;

	for (unsigned i = 0; i < walk->count; i++)
		if (!walk->places[i])
			return;
	if (atomic_exchange(&shortcut->is_taken, true))
		return;
	/* A hook's own return address is `caller`, and needs no second look. */
	for (unsigned i = 0; i < walk->count; i++)
		if (i || (const void *)walk->places[i] >= frame)
			*outer++ = (struct vs_return){ walk->places[i], *walk->places[i] };
	shortcut->frame = frame;
	shortcut->site = site;
	shortcut->caller = caller;
}

__attribute__((noinline)) static uint32_t find_site(struct vs_shortcut *shortcut,
						    const void *caller, const void *frame)
{
	struct vs_walk walk;
	uint32_t site;

	walk.count = 0;
	site = frame ? unwind(&walk, caller, VS_SHORT_FRAMES, false) : vs_site(caller);
	if (site && !shortcut->is_taken)
		keep_shortcut(shortcut, caller, frame, &walk, site);
	return site;
}

uint32_t vs_site_at(const void *caller, const void *frame)
{
	struct vs_shortcut *shortcut = NULL;

	/* One stack of the interpreter serves many lines, so it must get no shortcut. */
	if (frame && vs_has_python)
		return vs_site_through(caller, frame) ?: vs_site(caller);
	for (unsigned probe = 0; probe < SHORTCUT_PROBES; probe++) {
		uint32_t site = vs_known_site(caller, frame, probe);

		if (site)
			return site;
		shortcut = vs_shortcut_for(caller, frame, probe);
		if (!shortcut->is_taken)
			break;
	}
	return find_site(shortcut, caller, frame);
}

uint32_t vs_short_stack(const void *caller)
{
	return vs_site_at(caller, __builtin_frame_address(0));
}

/* The unwinder gives a frame's stack pointer, which is also the CFA of the frame before. */
static _Unwind_Reason_Code look_for_buffer(struct _Unwind_Context *context, void *data)
{
	struct holder *holder = data;
	int interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted), sp = _Unwind_GetCFA(context);

	if (++holder->frames > VS_MAX_SKIPPED_FRAMES || interrupted)
		return _URC_END_OF_STACK;
	if (holder->caller && address != holder->caller)
		return _URC_NO_REASON;
	if (!holder->caller && sp > holder->buffer) {
		holder->cfa = sp;
		return _URC_END_OF_STACK;
	}
	if (!address)
		return _URC_END_OF_STACK;
	holder->caller = 0;
	holder->call = address - 1;
	holder->sp = sp;
	holder->fp = _Unwind_GetGR(context, FRAME_POINTER);
	return _URC_NO_REASON;
}

void vs_emit_frame_of(const void *caller, uintptr_t buffer)
{
	struct holder holder = { .caller = (uintptr_t)caller, .buffer = buffer };

	_Unwind_Backtrace(look_for_buffer, &holder);
	if (!holder.cfa)
		return;
	describe_module_of(holder.call);
	vs_emit_as(vs_self.tid, vs_self.call,
		   VS_EVENT(stack, .frames = &holder.call, .frames_len = 1, .buffer = buffer,
			    .sp = holder.sp, .fp = holder.fp, .cfa = holder.cfa));
}

static bool starts_with(const char *text, const char *prefix)
{
	return text && !strncasecmp(text, prefix, strlen(prefix));
}

static bool lies_in_mpi(const void *address)
{
	static const char *const libraries[] = { "libmpi", "libfmpi", "libmca_", "mca_" };
	Dl_info info;

	if (vs_is_own(address))
		return true;
	if (!dladdr(address, &info))
		return false;
	for (size_t i = 0; i < VS_COUNT(libraries); i++)
		if (starts_with(basename(info.dli_fname), libraries[i]))
			return true;
	return starts_with(info.dli_sname, "MPI_") || starts_with(info.dli_sname, "PMPI_");
}

bool vs_caller_is_mpi(const void *caller)
{
	struct slot *slot = slot_of(vs_mix(CALLER, (uintptr_t)caller));

	if (!slot)
		return false;
	if (!slot->value)
		slot->value = lies_in_mpi(caller) ? CALLER_IS_MPI : CALLER_IS_USER;
	return slot->value == CALLER_IS_MPI;
}

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *context, void *data)
{
	return _URC_END_OF_STACK;
}

void vs_sites_start(void)
{
	/* The child of a fork has a trace of its own, in which nothing has been described. */
	if (last_stack) {
		memset(slots, 0, sizeof(slots));
		memset(vs_shortcuts, 0, sizeof(vs_shortcuts));
		python_sites = 0;
	}
	vs_chains_start();
	/* Our private copy of the unwinder must have run before an exception crosses a hook. */
	_Unwind_Backtrace(stop_at_once, NULL);
}
