/* A bar on the terminal, for an analysis that takes long enough to make someone wonder. */
#ifndef VS_INSPECT_PROGRESS_H
#define VS_INSPECT_PROGRESS_H

/* For a command that reads its trace more than once, before it does. */
void vs_expect_readings(unsigned count);
/* The bar appears a second after the first reading begins, if standard error is our terminal.
 * Elsewhere there is a line each minute. */
void vs_begin_reading(void);
/* `part` of the current reading is done, from 0 to 1. */
void vs_show_progress(double part);
/* The bar ends with the last reading. */
void vs_finish_reading(void);

/* Wipes the bar for good. */
void vs_end_progress(void);
/* Before writing to standard output: ends the bar, unless that is a file. */
void vs_make_way_for_output(void);

#endif
