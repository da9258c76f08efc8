/* What it takes to stop a thread so that its program does not notice. */
#ifndef VS_RECORD_STACKS_STOPS_H
#define VS_RECORD_STACKS_STOPS_H

#include "record/stacks/samples.h"

/* Whether a stop would make that call fail, or cut it short. */
bool vs_is_fragile(pid_t id, const struct vs_system_call *call);

/* Asks it to stop. Call it in a thread that then ends: nothing else lets go of one that does not.
 */
bool vs_interrupt_task(pid_t id);
/* These return the signal that the stopped thread was about to take, 0 if none, or one of these. */
enum { VS_NEVER_STOPS = -1, VS_NOT_STOPPED_YET = -2 };
long vs_check_stop(pid_t id);
long vs_await_stop(pid_t id, uint64_t deadline);

/* These are for a thread that we have stopped. */
bool vs_read_registers(pid_t id, struct vs_registers *registers, uint64_t *pc);
/*
 * The call that it has just left, or will make again. On AArch64 the result of one that it has left
 * stands in place of the first argument.
 */
bool vs_read_stopped_call(pid_t id, struct vs_system_call *call);
/*
 * Lets it go on, and make a call again that the stop has broken off. libfabric hands that EINTR to
 * the program, which would then fail by our doing, and be blamed. `before` is the call that it was
 * in just before, or NULL. One that was stopped before stays stopped.
 */
void vs_resume_task(pid_t id, const struct vs_system_call *before, long signal);

#endif
