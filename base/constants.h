/* The names of signals and error numbers, which glibc gives only from 2.32 on. */
#ifndef VS_BASE_CONSTANTS_H
#define VS_BASE_CONSTANTS_H

/* "SIGTERM" and "ENOMEM"; or NULL for a number that has no name. */
const char *vs_signal_constant(int signal);
const char *vs_errno_constant(int error);

#endif
