/* For LD_PRELOAD: a file system that never answers for a path with "stalled" in it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int access(const char *name, int type)
{
	while (strstr(name, "stalled"))
		pause();
	return faccessat(AT_FDCWD, name, type, 0);
}
