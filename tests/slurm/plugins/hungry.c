/*
 * Preloaded into slurmctld, this makes one of the controller module's allocations fail: the one
 * whose number, counted from 1, is in the file $FAIL_ALLOCATION. The file is then removed.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own calloc() */
void *__libc_calloc(size_t nmemb, size_t size);

static long remaining;

static void arm(const char *path)
{
	char line[32] = "";
	FILE *file = fopen(path, "r");

	if (!file)
		return;
	if (fgets(line, sizeof(line), file))
		remaining = strtol(line, NULL, 10);
	fclose(file);
	unlink(path);
}

__attribute__((visibility("default"))) void *calloc(size_t nmemb, size_t size)
{
	const char *path = getenv("FAIL_ALLOCATION");
	Dl_info caller;

	if (path && dladdr(__builtin_return_address(0), &caller) &&
	    strstr(caller.dli_fname, "controller.so")) {
		arm(path);
		if (remaining > 0 && --remaining == 0)
			return NULL;
	}
	return __libc_calloc(nmemb, size);
}
