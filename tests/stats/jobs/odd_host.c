/* As a preload, it names this host $ODD_HOST. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
	snprintf(name, size, "%s", getenv("ODD_HOST") ?: "");
	return 0;
}
