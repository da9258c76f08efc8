/* Root's LTTng daemon is one for the whole machine. So a drainer of root's becomes another user. */
#ifndef VS_RECORD_LTTNG_USER_H
#define VS_RECORD_LTTNG_USER_H

/*
 * Does nothing for other users. It and its children can still write to the folder `output`. Call it
 * from the only thread. Says what fails, and returns 0 or a negative errno.
 */
int vs_stop_being_root(const char *output);

#endif
