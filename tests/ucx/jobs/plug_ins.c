/* ucp-plug-ins FILE...: loads each as Python would, the last globally, and then runs each. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void (*runs[argc])(void);

	for (int i = 1; i < argc; i++) {
		void *plug_in =
			dlopen(argv[i], RTLD_NOW | (i == argc - 1 ? RTLD_GLOBAL : RTLD_LOCAL));

		runs[i] = plug_in ? dlsym(plug_in, "send_to_self") : NULL;
		if (!runs[i]) {
			puts(dlerror());
			return 1;
		}
	}
	for (int i = 1; i < argc; i++)
		runs[i]();
	return 0;
}
