/* buffer-mismatch: a call's count or datatype does not fit the variable that it was given. */
#include "replay/symbols/variables.h"
#include "analyzers/mpi/calls.h"
#include "replay/symbols/symbols.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#define CHECKED_BITS 12
#define MAX_SHARERS 16

/* A call's buffer. */
struct buffer {
	const struct vs_mark *at;
	const struct vs_data *data;
	bool is_written;
	const struct vs_op *receive; /* whose message may be shorter; or NULL */
};

enum fit { FITS, OTHER_TYPE, TOO_SMALL };

/* The first at one place of a process. It holds its `data`. */
struct misfit {
	enum fit fit;
	struct vs_mark at;
	struct vs_data data;
	struct vs_variable variable;
	int64_t needed; /* bytes from its address on */
	bool is_written;
	bool is_harmless; /* a receive whose messages have all fitted, or a read of a file */
	struct vs_mark send;
	int64_t sent;
};

struct notes {
	struct vs_variables variables;
	struct vs_map misfits;
	uint64_t checked[1 << CHECKED_BITS];
};

static size_t variables_at(struct notes *notes, const struct vs_mark *at, uint64_t address,
			   const struct vs_stack_frame *frame, struct vs_variable *found)
{
	struct vs_buffer_query query = { at->process->code, at->process->job->symbols, at->site,
					 address, frame };

	return vs_variables_at(&notes->variables, &query, found, MAX_SHARERS);
}

/* A frame holds for the thread's next call alone. A lost call would have had two events. */
static const struct vs_stack_frame *frame_of(const struct buffer *buffer)
{
	const struct vs_process *process = buffer->at->process;
	const struct vs_stack_frame *frame = vs_code_frame_of(process->code, buffer->data->address);
	const struct vs_thread *thread =
		frame ? vs_map_get(&process->threads, VS_KEY(frame->tid)) : NULL;

	if (!thread || !vs_present_call(thread) || thread->call->site != buffer->at->site)
		return NULL;
	if (vs_has_gaps(process))
		return thread->call->seq - frame->seq <= 2 ? frame : NULL;
	return (int32_t)(thread->last_call.seq - frame->seq) < 0 ? frame : NULL;
}

/* The one predefined type that the data is made of; false if there are several. */
static bool read_element(const struct vs_data *data, struct vs_element *element)
{
	return vs_basic_type(data) && vs_data_elements(data, element, 1);
}

static bool has_other_type(const struct vs_data *data, const struct vs_variable *variable)
{
	const struct vs_elements *declared = &variable->elements;
	bool covers_it = vs_data_bytes(data) == (int64_t)variable->size;
	struct vs_element element;

	if (!declared->number || !read_element(data, &element) || element.size == 1)
		return false;
	switch (element.type_class) {
	case VS_CLASS_SIGNED:
	case VS_CLASS_UNSIGNED:
	case VS_CLASS_LOGICAL:
		/* A wide integer may be sent as its words. */
		return declared->number != VS_INTEGER ||
		       (element.size != declared->size &&
			!(element.size < declared->size && covers_it));
	case VS_CLASS_REAL:
		return declared->number != VS_REAL || element.size != declared->size;
	case VS_CLASS_COMPLEX:
		return declared->number != VS_REAL || element.size != 2 * (int64_t)declared->size;
	default:
		return false;
	}
}

static bool lies_in(const struct vs_variable *variable, int64_t address)
{
	return (uint64_t)address - variable->address < variable->size;
}

static bool ends_a_variable(struct notes *notes, const struct buffer *buffer, int64_t end)
{
	struct vs_variable found[MAX_SHARERS];
	size_t count = variables_at(notes, buffer->at, (uint64_t)end - 1, frame_of(buffer), found);

	for (size_t i = 0; i < count; i++)
		if (found[i].address + found[i].size == (uint64_t)end)
			return true;
	return false;
}

/* A derived type may lead from one variable to others, by the differences of their addresses. */
static bool may_join_variables(struct notes *notes, const struct buffer *buffer,
			       const struct vs_variable *variable, struct vs_bounds all)
{
	struct vs_data first = { buffer->data->type, buffer->data->address, 1 };
	int64_t bytes = vs_data_bytes(&first), stretch;
	struct vs_element elements[2];
	struct vs_bounds one;

	if (!vs_data_bounds(&first, &one))
		return true;
	/* Its extent may be the step from one to the next. */
	if (lies_in(variable, one.to - 1))
		return vs_data_elements(&first, elements, 1) && bytes > elements[0].size &&
		       (uint64_t)vs_type_extent(first.type) >= variable->size &&
		       ends_a_variable(notes, buffer, all.to);
	if (vs_data_elements(&first, elements, 2) != 1 ||
	    __builtin_mul_overflow(elements[0].size, elements[0].count, &stretch) || stretch <= 0)
		return true;
	if (bytes == elements[0].size)
		return false;
	if (bytes == one.to - one.from)
		return variable->size <= (uint64_t)elements[0].size ||
		       ends_a_variable(notes, buffer, all.to);
	/* Evenly spaced blocks, of which the variable does not hold even two. */
	return bytes < 2 * stretch ||
	       (uint64_t)((one.to - one.from - stretch) / (bytes / stretch - 1) + stretch) >
		       variable->address + variable->size - (uint64_t)one.from;
}

/* Where temporaries are few, a small excess is far more likely a count that is off. */
static bool may_be_temporary(const struct vs_variable *variable, uint64_t size)
{
	return size <= variable->temporary_size &&
	       (!variable->has_few_temporaries || size > 2 * variable->size);
}

static enum fit fit_of(struct notes *notes, const struct buffer *buffer,
		       const struct vs_variable *variable, struct vs_bounds bounds)
{
	if (!lies_in(variable, bounds.from))
		return FITS;
	if (lies_in(variable, bounds.to - 1))
		return has_other_type(buffer->data, variable) ? OTHER_TYPE : FITS;
	if (may_be_temporary(variable, (uint64_t)bounds.to - variable->address) ||
	    may_join_variables(notes, buffer, variable, bounds))
		return FITS;
	return TOO_SMALL;
}

static struct vs_key key_of(const struct vs_mark *at, enum fit fit)
{
	return VS_KEY(at->process->number, at->site, fit);
}

static void note_message(struct notes *notes, const struct vs_op *receive,
			 const struct vs_mark *send, int64_t bytes)
{
	struct misfit *misfit = vs_map_get(&notes->misfits, key_of(&receive->at, TOO_SMALL));
	struct vs_data filled = receive->received;
	struct vs_bounds bounds;

	if (!misfit || !misfit->is_harmless || filled.address != misfit->data.address ||
	    (misfit->variable.is_on_stack && receive->at.seq != misfit->at.seq) || !filled.type ||
	    vs_type_size(filled.type) <= 0)
		return;
	if (bytes / vs_type_size(filled.type) < filled.count)
		filled.count = bytes / vs_type_size(filled.type);
	if (filled.count <= 0 || !vs_data_bounds(&filled, &bounds) ||
	    lies_in(&misfit->variable, bounds.to - 1))
		return;
	misfit->is_harmless = false;
	misfit->at = receive->at;
	misfit->send = *send;
	misfit->sent = bytes;
}

static bool reads_a_file(const struct vs_mark *at, bool is_written)
{
	return is_written && vs_mpi_info(at->function)->variety == VS_IS_IO;
}

static void note_misfit(struct notes *notes, const struct buffer *buffer, enum fit fit,
			const struct vs_variable *variable, struct vs_bounds bounds)
{
	struct misfit *misfit =
		vs_map_ensure(&notes->misfits, key_of(buffer->at, fit), sizeof(*misfit));

	if (misfit->fit && !misfit->is_harmless)
		return;
	vs_data_put(&misfit->data);
	*misfit = (struct misfit){ fit,
				   *buffer->at,
				   vs_data_get(buffer->data),
				   *variable,
				   (int64_t)((uint64_t)bounds.to - buffer->data->address),
				   buffer->is_written,
				   .is_harmless = fit == TOO_SMALL &&
						  (buffer->receive ||
						   reads_a_file(buffer->at, buffer->is_written)) };
}

/*
 * Variables of different scopes share stack slots, and a compiler may merge the calls of two scopes
 * into one. So the buffer must fit none of those in its slot.
 */
static __attribute__((noinline)) void look_up(struct notes *notes, const struct buffer *buffer)
{
	struct vs_variable found[MAX_SHARERS];
	size_t count =
		variables_at(notes, buffer->at, buffer->data->address, frame_of(buffer), found);
	const struct vs_variable *named = NULL;
	enum fit named_fit = FITS;
	struct vs_bounds bounds;

	if (!count || !vs_data_bounds(buffer->data, &bounds))
		return;
	for (size_t i = 0; i < count; i++) {
		enum fit fit = fit_of(notes, buffer, &found[i], bounds);

		if (fit == FITS)
			return;
		if (found[i].is_in_scope && (!named || fit <= named_fit)) {
			named = &found[i];
			named_fit = fit;
		}
	}
	if (named)
		note_misfit(notes, buffer, named_fit, named, bounds);
}

static inline void check(struct notes *notes, const struct vs_mark *at, const struct vs_data *data,
			 bool is_written, const struct vs_op *receive)
{
	const uint64_t odd = 0x9e3779b97f4a7c15ULL;
	uint64_t hash, *checked;

	if (!data->type)
		return;
	/* Each process has types of its own. */
	hash = ((((uintptr_t)data->type ^ (uint64_t)at->site << 48) * odd ^ data->address) * odd ^
		data->count) *
	       odd;
	checked = &notes->checked[hash >> (64 - CHECKED_BITS)];
	if (*checked == hash)
		return;
	*checked = hash;
	look_up(notes, &(struct buffer){ at, data, is_written, receive });
}

static void op_started(void *data, struct vs_op *op)
{
	struct notes *notes = data;

	if (op->peer == VS_PROC_NULL || op->invalid || op->is_restated)
		return;
	check(notes, &op->at, &op->sent, false, NULL);
	check(notes, &op->at, &op->received, true, op->kind == VS_RECEIVE ? op : NULL);
	if (notes->misfits.count && op->kind == VS_RECEIVE && op->partner.process)
		note_message(notes, op, &op->partner, op->partner_bytes);
}

static void matched(void *data, const struct vs_op *send, const struct vs_op *receive)
{
	struct notes *notes = data;

	if (notes->misfits.count && receive->kind == VS_RECEIVE)
		note_message(notes, receive, &send->at, send->bytes);
}

static void access_started(void *notes, struct vs_rma *access)
{
	if (access->effect != VS_RMA_FETCHES)
		check(notes, &access->at, &access->sent, false, NULL);
	check(notes, &access->at, &access->received, true, NULL);
}

static void io_started(void *notes, const struct vs_mark *at, const struct vs_data *memory,
		       bool is_read, struct vs_op *request)
{
	check(notes, at, memory, is_read, NULL);
}

static bool has_crashed(const struct vs_process *process)
{
	int signal = vs_fatal_signal(process);

	return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT;
}

/* Only a signal can come of it. */
static void link_crash(struct vs_node *finding, const struct misfit *misfit)
{
	const struct vs_process *process = misfit->at.process;

	if (!has_crashed(process))
		return;
	VS_EACH_VALUE(struct vs_thread, thread, process->threads)
		if (vs_present_call(thread) && thread->call->site == misfit->at.site)
			vs_link(finding, vs_death_node(process), VS_FACT,
				"it crashed in that call");
	if (misfit->is_written)
		vs_link(finding, vs_death_node(process), VS_GUESS,
			"the call wrote over whatever lay behind the variable");
}

static void report_size(struct vs_node *finding, const struct misfit *misfit, const char *name)
{
	const struct vs_variable *variable = &misfit->variable;
	uint64_t offset = misfit->data.address - variable->address;

	VS_SAY_MORE(finding, ", which take %s, but %s has only %" PRIu64 "%s",
		    VS_COUNTED(finding, misfit->needed, "byte"), name, variable->size - offset,
		    offset ? " from that address on" : "");
	if (misfit->is_harmless)
		VS_SAY_MORE(finding, "; %s",
			    reads_a_file(&misfit->at, misfit->is_written)
				    ? "that is safe only while the file is short"
				    : "no message was seen to overrun it");
	vs_cite_call(finding, &misfit->send,
		     vs_join(finding->pool, VS_COUNTED(finding, misfit->sent, "byte"), " to ",
			     misfit->at.process->name));
	finding->advice = "count elements, not bytes; compare the count and the datatype with the "
			  "variable's declaration, and pass a pointer's value, not its address";
	vs_doubt(finding, (uint64_t)misfit->needed <= variable->temporary_size);
	if (!misfit->is_harmless)
		link_crash(finding, misfit);
}

/* The bits arrive as they were; or the variable may be a work array, and the count not its own. */
static bool may_be_a_pun(const struct misfit *misfit)
{
	const struct vs_variable *variable = &misfit->variable;
	int64_t length = (int64_t)variable->size / MAX(variable->elements.size, 1);
	struct vs_element element;

	if (misfit->data.address != variable->address)
		return true;
	return read_element(&misfit->data, &element) &&
	       !vs_mpi_takes(vs_mpi_info(misfit->at.function), 'o') &&
	       (element.size == variable->elements.size ||
		vs_data_bytes(&misfit->data) != length * element.size);
}

static void report(struct vs_graph *graph, const struct misfit *misfit)
{
	const struct vs_variable *variable = &misfit->variable;
	const char *function = vs_function_name(&misfit->at);
	struct vs_node *finding = vs_add_fault(
		graph, misfit->fit == TOO_SMALL ? VS_BUFFER_TOO_SMALL : VS_BUFFER_OF_OTHER_TYPE,
		misfit->at.time);
	const char *data = vs_data_text(finding->pool, &misfit->data);
	const char *name = vs_text(
		finding->pool, "the %s variable '%s'", variable->is_on_stack ? "local" : "static",
		vs_printable(finding->pool, vs_demangled(finding->pool, variable->name)));

	finding->is_secondary = true;
	vs_blame(finding, misfit->at.process);
	VS_CITE(finding, &misfit->at, function, "%s %s %s", data,
		misfit->is_written ? "into" : "from", name);
	VS_SAY(finding, "%s called %s with %s", misfit->at.process->name, function, data);
	finding->is_warning = misfit->fit == TOO_SMALL ? misfit->is_harmless : may_be_a_pun(misfit);
	if (misfit->fit == TOO_SMALL) {
		report_size(finding, misfit, name);
		return;
	}
	VS_SAY_MORE(finding, ", but %s is of type %s", name,
		    vs_printable(finding->pool, variable->elements.name));
	vs_doubt(finding, true);
	finding->advice = "use the datatype that matches the variable, or MPI_BYTE for raw memory";
}

static void conclude(void *notes, const struct vs_state *state, struct vs_graph *graph)
{
	VS_EACH_VALUE(struct misfit, misfit, ((struct notes *)notes)->misfits) {
		if (reads_a_file(&misfit->at, misfit->is_written) &&
		    has_crashed(misfit->at.process))
			misfit->is_harmless = false;
		report(graph, misfit);
	}
}

static void free_misfit(void *misfit)
{
	vs_data_put(&((struct misfit *)misfit)->data);
	free(misfit);
}

static void release(void *data)
{
	struct notes *notes = data;

	vs_map_clear(&notes->misfits, free_misfit);
	vs_variables_clear(&notes->variables);
}

VS_MPI_ANALYZER(variables, .op_started = op_started, .matched = matched,
		.access_started = access_started, .io_started = io_started);
