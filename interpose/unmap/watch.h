/* Emits `unmap` when memory that overlaps a registered region leaves the address space. */
#ifndef VS_INTERPOSE_UNMAP_WATCH_H
#define VS_INTERPOSE_UNMAP_WATCH_H

/* After each registration, with no lock held. Covers the modules that are loaded by then. */
void vs_watch_unmapping(void);

#endif
