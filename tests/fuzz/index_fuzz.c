/* A data set's index, which also serves as its ids; and the text of a split. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/files/blend.h"
#include "launcher/files/index.h"
#include "tests/fuzz/support.h"

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	int file = memfd_create("index", MFD_CLOEXEC);
	char directory[] = "/tmp/index_fuzz.XXXXXX";
	double bounds[SPLIT_PARTS + 1] = { 0, 0.9 };

	promise(file >= 0 && write(file, bytes, length) == (ssize_t)length && mkdtemp(directory));
	const char *target = text_format(arena, "/proc/self/fd/%d", file);
	const char *prefix = text_format(arena, "%s/set", directory);
	const char *idx = text_format(arena, "%s.idx", prefix);
	const char *bin = text_format(arena, "%s.bin", prefix);

	promise(symlink(target, idx) == 0 && symlink(target, bin) == 0);
	if (split_parse(bytes, bounds))
		promise(bounds[1] >= 0 && bounds[1] <= 1);
	else
		bounds[1] = 0.9;
	struct index index = index_read(arena, prefix, bounds[1]);

	promise(!index.unopened && index.documents <= (long)length && index.train_tokens >= 0);
	if (index.documents)
		promise(index_sample_ids(arena, prefix, &index) >= 0);
	unlink(idx);
	unlink(bin);
	rmdir(directory);
	close(file);
}
