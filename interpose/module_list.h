/*
 * fork() does not reset the lock of dl_iterate_phdr. If a hook held it just then, the child would
 * hang in its first dlopen or exception. So a fork waits for the preload's own walks of the list,
 * which in a build for glibc before 2.35 include one for each frame that is unwound.
 */
#ifndef VS_INTERPOSE_MODULE_LIST_H
#define VS_INTERPOSE_MODULE_LIST_H

/* For one fork at a time. Neither side waits for the other for more than a second. */
void vs_hold_walks(void);
void vs_allow_walks(void);
void vs_forget_walks(void); /* in the child */

#endif
