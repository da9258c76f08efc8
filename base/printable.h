/* Text from a trace or from another host, made safe to show. */
#ifndef VS_BASE_PRINTABLE_H
#define VS_BASE_PRINTABLE_H

/* The most bytes that one becomes. */
#define VS_ESCAPE_SIZE 4

/* Copies valid UTF-8 that a terminal does not act on, and writes all else as \xNN. */
void vs_copy_printable(char *safe, const char *text);

#endif
