/*
 * PREFIX.idx is little-endian: a header, then each document's length in ids (4 bytes), its offset
 * in PREFIX.bin (8 bytes), and a third table. Megatron maps PREFIX.bin without checking its size.
 */
#include "launcher/files/index.h"

#include <endian.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/files/spot.h"

#define MAGIC "MMIDIDX\0\0\1\0\0\0\0\0\0\0" /* with the version */
#define MAGIC_BYTES 17
#define LENGTH_BYTES 4
#define OFFSET_BYTES 8
#define SAMPLED_IDS 4096

struct __attribute__((packed)) header {
	char magic[MAGIC_BYTES];
	uint8_t type;
	uint64_t documents;
	uint64_t third_table;
};

/* By the header's type. */
static const long id_bytes[] = { 0, 1, 1, 2, 4, 8, 8, 4, 2 };

static int open_part(struct arena *arena, const char *prefix, const char *suffix)
{
	return open(text_format(arena, "%s%s", prefix, suffix),
		    O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* -1 unless it is a plain file. */
static long size_of(int file)
{
	struct stat status;

	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	return status.st_size;
}

/* No file is as long as the largest result, so sums of a few of them do not overflow. */
static long number_at(int file, long place, size_t width)
{
	uint64_t number = 0;

	if (pread(file, &number, width, place) != (ssize_t)width)
		return 0;
	return (long)(le64toh(number) & (UINT64_MAX >> 4));
}

long index_boundary(const struct index *index, double share)
{
	double place = share * (double)index->documents;
	long below = (long)place;
	double rest = place - (double)below;

	if (rest < 0.5)
		return below;
	if (rest > 0.5)
		return below + 1;
	return below + below % 2;
}

static void read_entries(struct arena *arena, int file, long bin_bytes, double train_share,
			 struct index *index)
{
	long count = index->documents;
	long lengths = sizeof(struct header);
	long offsets = lengths + LENGTH_BYTES * count;
	long last = number_at(file, lengths + LENGTH_BYTES * (count - 1), LENGTH_BYTES);
	long end = number_at(file, offsets + OFFSET_BYTES * (count - 1), OFFSET_BYTES) +
		   last * index->id_bytes;
	long trained = index_boundary(index, train_share);

	if (bin_bytes < end)
		index->damage =
			text_format(arena, "has a .bin file of %s bytes, where its index counts %s",
				    number_grouped(arena, bin_bytes), number_grouped(arena, end));
	index->has_other_bin = bin_bytes > end;
	if (trained < count)
		end = number_at(file, offsets + OFFSET_BYTES * trained, OFFSET_BYTES);
	index->train_tokens = end / index->id_bytes;
}

static const char *header_damage(const struct header *header, long size)
{
	if (size < MAGIC_BYTES || memcmp(header->magic, MAGIC, MAGIC_BYTES) != 0)
		return "has a .idx file that is not one of Megatron's";
	uint64_t documents = le64toh(header->documents);
	uint64_t third = le64toh(header->third_table);

	if (documents > (uint64_t)size || third > (uint64_t)size ||
	    sizeof(*header) + (LENGTH_BYTES + OFFSET_BYTES) * documents + OFFSET_BYTES * third >
		    (uint64_t)size)
		return "has a .idx file that is cut short";
	if (!documents)
		return "has no documents";
	return NULL;
}

static void read_open(struct arena *arena, int file, long bin_bytes, double train_share,
		      struct index *index)
{
	struct header header = { 0 };
	long size = size_of(file);

	if (size < 0 || pread(file, &header, sizeof(header), 0) < 0)
		return;
	index->damage = header_damage(&header, size);
	if (index->damage || header.type >= COUNT_OF(id_bytes) || !id_bytes[header.type])
		return;
	index->documents = (long)le64toh(header.documents);
	index->id_bytes = id_bytes[header.type];
	read_entries(arena, file, bin_bytes, train_share, index);
}

struct index index_read(struct arena *arena, const char *prefix, double train_share)
{
	const char *bin = text_format(arena, "%s.bin", prefix);
	int file = open_part(arena, prefix, ".idx");
	struct index index = { .unopened = ".idx" };
	struct stat status;

	if (file < 0)
		return index;
	index.unopened = NULL;
	/* Most data sets are open to all, which saves a call. */
	if (stat(bin, &status) != 0 || (!(status.st_mode & S_IROTH) && access(bin, R_OK) != 0))
		index.unopened = ".bin";
	else
		read_open(arena, file, status.st_size, train_share, &index);
	close(file);
	return index;
}

long index_sample_ids(struct arena *arena, const char *prefix, const struct index *index)
{
	size_t width = (size_t)index->id_bytes;
	char *bytes = arena_alloc(arena, SAMPLED_IDS, width);
	int file = open_part(arena, prefix, ".bin");
	long largest = 0;

	if (file < 0)
		return 0;
	ssize_t length = pread(file, bytes, SAMPLED_IDS * width, 0);

	close(file);
	for (ssize_t at = 0; at + (ssize_t)width <= length; at += (ssize_t)width) {
		uint64_t id = 0;

		memcpy(&id, bytes + at, width);
		/* A negative id of 4 bytes is a mark of some trainer's. */
		if (le64toh(id) <= INT32_MAX)
			largest = number_max(largest, (long)le64toh(id));
	}
	return largest;
}
