/* Why the kernel does not let us stop a process. */
#ifndef VS_RECORD_STACKS_REFUSALS_H
#define VS_RECORD_STACKS_REFUSALS_H

#include <sys/types.h>

/* Emits `ptrace_refused`, unless the process has gone. */
void vs_emit_refusal(pid_t pid);

#endif
