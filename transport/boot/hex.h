/* Addresses as text, for a launcher or the name of a port. */
#ifndef VS_TRANSPORT_BOOT_HEX_H
#define VS_TRANSPORT_BOOT_HEX_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `text` needs room for twice `size`, and its end. */
static inline void vs_to_hex(char *text, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sprintf(text + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}

/* False unless `text` begins with that many bytes. */
static inline bool vs_from_hex(void *bytes, size_t size, const char *text)
{
	if (strspn(text, "0123456789abcdefABCDEF") < 2 * size)
		return false;
	for (size_t i = 0; i < size; i++, text += 2)
		((unsigned char *)bytes)[i] = strtoul((char[]){ text[0], text[1], '\0' }, NULL, 16);
	return true;
}

#endif
