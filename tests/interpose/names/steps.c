/* steps [now|lazy|global|refused LIBRARY | close | probe | call NAME]...: loads, and asks. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void probe_again(void) __attribute__((weak));

/* By the dynamic linker's record of modules, a program may come to own a copy of it. */
#ifdef READS_LINK_MAP
#include <link.h>

const void *first_module(void)
{
	return _r_debug.r_map;
}
#endif

static int mode_of(const char *step)
{
	if (!strcmp(step, "lazy"))
		return RTLD_LAZY;
	return strcmp(step, "global") != 0 ? RTLD_NOW : RTLD_NOW | RTLD_GLOBAL;
}

int main(int argc, char **argv)
{
	void *library = NULL;

	while (*++argv) {
		const char *step = *argv;

		if (!strcmp(step, "close")) {
			if (!library || dlclose(library))
				return 1;
		} else if (!strcmp(step, "probe")) {
			probe_again();
		} else if (!strcmp(step, "call")) {
			int (*function)(void *, void *) = dlsym(RTLD_DEFAULT, *++argv);

			if (!function || function(NULL, NULL))
				return 1;
		} else {
			library = dlopen(*++argv, mode_of(step));
			if (!library)
				puts(dlerror());
			if (!library != !strcmp(step, "refused"))
				return 1;
		}
	}
	return 0;
}
