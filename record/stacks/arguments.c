#include "record/stacks/arguments.h"

#include "record/stacks/expressions.h"
#include "record/support.h"
#include "tracepoints/mpi_calls.h"

#include <dwarf.h>
#include <stdlib.h>
#include <uthash.h>

#define MPICH_WORLD 0x44000000
#define STANDARD_WORLD 0x101

#ifdef __aarch64__
static const uint8_t argument_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
#else
static const uint8_t argument_registers[] = { 5, 4, 1, 2, 8, 9 };
#endif

/* Ranks share their call sites, so one rank's debug information serves all. */
static struct call_site {
	uint64_t key[2];
	bool is_found, has_cfa_base;
	Dwarf_Die entry;
	UT_hash_handle hh;
} * call_sites;

static bool returns_to(Dwarf_Die *entry, Dwarf_Addr address)
{
	int tag = dwarf_tag(entry);
	Dwarf_Attribute attribute;
	Dwarf_Addr found;

	return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
	       !dwarf_formaddr(
		       dwarf_attr(entry,
				  tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc,
				  &attribute),
		       &found) &&
	       found == address;
}

static bool has_cfa_base(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	return !dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &steps,
				  &count) &&
	       count == 1 && steps->atom == DW_OP_call_frame_cfa;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source's blocks are nested */
static void search(struct call_site *site, Dwarf_Die *scope, Dwarf_Addr call)
{
	Dwarf_Die child;

	if (dwarf_child(scope, &child))
		return;
	do {
		bool is_function = dwarf_tag(&child) == DW_TAG_subprogram;

		if (returns_to(&child, call + 1)) {
			site->entry = child;
			site->is_found = true;
		} else if (!is_function || dwarf_haspc(&child, call) > 0) {
			site->has_cfa_base =
				is_function ? has_cfa_base(&child) : site->has_cfa_base;
			search(site, &child, call);
		}
	} while (!site->is_found && !dwarf_siblingof(&child, &child));
}

static struct call_site *call_site_at(Dwfl_Module *module, uint64_t call, Dwarf_Addr bias)
{
	const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	uint64_t key[2] = { vs_hash_text(0, path), call - bias };
	struct call_site *site;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads bytes */
	HASH_FIND(hh, call_sites, key, sizeof(key), site);
	if (site || !(site = malloc(sizeof(*site))))
		return site;
	*site = (struct call_site){ .key = { key[0], key[1] } };
	for (Dwarf_Die *unit = NULL;
	     !site->is_found && (unit = dwfl_module_nextcu(module, unit, &bias));)
		if (dwarf_haspc(unit, call - bias) > 0)
			search(site, unit, call - bias);
	HASH_ADD(hh, call_sites, key, sizeof(key), site);
	return site;
}

static bool is_passed_in(Dwarf_Die *parameter, uint8_t number)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	return !dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute), &steps,
				  &count) &&
	       count == 1 && steps->atom == DW_OP_reg0 + number;
}

/* `letter` is as in mpi_calls.def. */
static bool recover(struct call_site *site, const struct vs_frame_values *frame,
		    const char *letters, char letter, uint64_t *value)
{
	const char *found = strchr(letters, letter);
	Dwarf_Attribute attribute;
	Dwarf_Die parameter;

	if (!found || (size_t)(found - letters) >= VS_COUNT(argument_registers) ||
	    dwarf_child(&site->entry, &parameter))
		return false;
	do
		if (is_passed_in(&parameter, argument_registers[found - letters]))
			return vs_evaluate(dwarf_attr(&parameter, DW_AT_call_value, &attribute)
						   ?: dwarf_attr(&parameter,
								 DW_AT_GNU_call_site_value,
								 &attribute),
					   frame, value);
	while (!dwarf_siblingof(&parameter, &parameter));
	return false;
}

/* Of the special numbers, only a wildcard lets a call wait. */
static int32_t recover_number(struct call_site *site, const struct vs_frame_values *frame,
			      const char *letters, char letter)
{
	uint64_t value;

	if (!recover(site, frame, letters, letter, &value))
		return VS_NO_RANK;
	if ((int32_t)value >= 0)
		return (int32_t)value;
	return letter == 'S' || letter == 'G' ? VS_ANY : VS_NO_RANK;
}

static bool is_world(struct vs_target *target, uint64_t handle)
{
	const char *symbol = vs_symbol_at(target, handle);

	return symbol ? !strcmp(symbol, "ompi_mpi_comm_world")
		      : handle == MPICH_WORLD || handle == STANDARD_WORLD;
}

void vs_recover_arguments(struct vs_ev_sampled_call *event, struct vs_stack_sample *sample,
			  const struct vs_found_call *call)
{
	uint64_t address = sample->frames[call->caller], comm;
	Dwfl_Module *module = dwfl_addrmodule(sample->target->files, address);
	struct vs_frame_values frame = { sample, .registers = &sample->saved[call->caller] };
	const char *letters = vs_mpi_info((unsigned)call->function)->arguments;
	bool sends = call->kind == VS_SAMPLED_SEND;
	struct call_site *site = call->function >= 0 && dwfl_module_getelf(module, &frame.bias)
					 ? call_site_at(module, address, frame.bias)
					 : NULL;

	event->peer = event->tag = event->root = VS_NO_RANK;
	if (!site || !site->is_found)
		return;
	if (site->has_cfa_base && call->caller + 1 < sample->depth)
		frame.base = sample->saved[call->caller + 1].values[VS_STACK_POINTER];
	if (sends || call->kind == VS_SAMPLED_RECEIVE) {
		event->peer = recover_number(site, &frame, letters, sends ? 'd' : 'S');
		event->tag = recover_number(site, &frame, letters, sends ? 'g' : 'G');
	}
	event->root = recover_number(site, &frame, letters, 'r');
	if (recover(site, &frame, letters, 'm', &comm) && is_world(sample->target, comm))
		event->world = "MPI_COMM_WORLD";
}

void vs_forget_call_sites(void)
{
	struct call_site *site = call_sites;

	HASH_CLEAR(hh, call_sites);
	for (struct call_site *next; site; site = next) {
		next = site->hh.next;
		free(site);
	}
}
