/* What it takes to stop a thread so that its program does not notice. */
#ifndef VS_RECORD_STACKS_STOPS_H
#define VS_RECORD_STACKS_STOPS_H

#include "record/stacks/samples.h"

/* Whether a stop would make that call fail, or cut it short. */
bool vs_is_fragile(pid_t id, const struct vs_system_call *call);

/* For a thread that we have stopped. */
bool vs_read_registers(pid_t id, struct vs_registers *registers, uint64_t *pc);
/*
 * Has it make a call again that the stop has broken off. libfabric hands that EINTR to the program,
 * which would then fail by our doing, and be blamed. `before` is the call that it was in just
 * before, and `signal` is as vs_check_stop() has it.
 */
void vs_restart_call(pid_t id, const struct vs_system_call *before, long signal);

#endif
