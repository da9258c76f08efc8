/*
 * Prints which of NAMES exist, by each way of asking. The tests build it into programs, libraries
 * and plug-ins, and define NAMES as all that the preload hooks.
 */
#include <dlfcn.h>
#include <stdio.h>

#ifndef NAMES
#define NAMES(X) X(MPI_Init)
#endif

#define DECLARE(name) extern void name(void) __attribute__((weak));
NAMES(DECLARE)

static void say(const char *way, const char *name, int exists)
{
	if (exists)
		printf("%s %s\n", way, name);
}

/* POSIX has programs go by dlerror, and most go by the address. */
static void say_found(const char *way, const char *name, const void *address)
{
	const char *error = dlerror();

	say(way, name, address != NULL);
	say("no-error", name, !error);
}

static void look_up(const char *name)
{
	void *program = dlopen(NULL, RTLD_LAZY);

	say_found("default", name, dlsym(RTLD_DEFAULT, name));
	say_found("program", name, dlsym(program, name));
	say_found("versioned", name, dlvsym(RTLD_DEFAULT, name, "IBVERBS_1.1"));
	say_found("versioned", name, dlvsym(program, name, "RDMACM_1.0"));
}

#define POINTER(name) name,
#define TEXT(name) #name,
#define TEST(name) say("weak", #name, name != NULL);

static void (*const volatile pointers[])(void) = { NAMES(POINTER) };
static const char *const texts[] = { NAMES(TEXT) };

__attribute__((constructor)) static void probe(void)
{
	puts("probe");
	NAMES(TEST)
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		say("pointer", texts[i], pointers[i] != NULL);
		look_up(texts[i]);
	}
}

void probe_again(void)
{
	probe();
}
