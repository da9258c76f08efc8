/* ucp-plug-ins FILE...: loads each as Python would, and runs it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plug_in = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
		void (*run)(void) = plug_in ? dlsym(plug_in, "send_to_self") : NULL;

		if (!run) {
			puts(dlerror());
			return 1;
		}
		run();
	}
	return 0;
}
