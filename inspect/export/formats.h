/* The writers. Each walks the trace, and returns NULL or why it could not write. */
#ifndef VS_INSPECT_EXPORT_FORMATS_H
#define VS_INSPECT_EXPORT_FORMATS_H

#include "inspect/export/walk.h"

/* The file that a viewer opens in an OTF2 archive's folder is this, with ".otf2". */
#define VS_OTF2_ARCHIVE "traces"

/* Takes over `fd`. */
const char *vs_write_perfetto(struct vs_reading *reading, struct vs_window window, int fd,
			      bool compress);
/* Makes `folder`. `spool` is an empty file to read and write, which stays the caller's. */
const char *vs_write_otf2(struct vs_reading *reading, struct vs_window window, const char *folder,
			  int spool);

#endif
