#include "launcher/doctor/binary.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
	char *bytes;
	size_t size; /* 0 if the file cannot be read */
};

static struct image image_open(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	void *bytes = MAP_FAILED;
	struct stat status;

	if (descriptor < 0)
		return (struct image){ 0 };
	if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
	close(descriptor);
	return bytes == MAP_FAILED ? (struct image){ 0 }
				   : (struct image){ bytes, (size_t)status.st_size };
}

static void image_close(const struct image *image)
{
	if (image->size)
		munmap(image->bytes, image->size);
}

static bool copy_out(const struct image *image, uint64_t offset, void *target, size_t size)
{
	return image->size && offset <= image->size && size <= image->size - offset &&
	       memcpy(target, image->bytes + offset, size);
}

static bool read_section(const struct image *image, size_t index, Elf64_Shdr *section)
{
	Elf64_Ehdr header;

	return copy_out(image, 0, &header, sizeof(header)) &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && index < header.e_shnum &&
	       copy_out(image, header.e_shoff + index * sizeof(*section), section,
			sizeof(*section));
}

static bool find_symbol(const struct image *image, const Elf64_Shdr *table, const char *wanted,
			Elf64_Sym *symbol)
{
	size_t size = strlen(wanted) + 1;
	Elf64_Shdr names;
	char name[64];

	if (size > sizeof(name) || !read_section(image, table->sh_link, &names))
		return false;
	for (uint64_t at = 0;
	     at < table->sh_size && copy_out(image, table->sh_offset + at, symbol, sizeof(*symbol));
	     at += sizeof(*symbol))
		if (symbol->st_shndx != SHN_UNDEF &&
		    copy_out(image, names.sh_offset + symbol->st_name, name, size) &&
		    memcmp(name, wanted, size) == 0)
			return true;
	return false;
}

uint32_t binary_constant(const char *path, const char *symbol)
{
	struct image image = image_open(path);
	uint32_t value = 0;
	Elf64_Shdr section;
	Elf64_Sym found;

	for (size_t i = 0; !value && read_section(&image, i, &section); i++)
		if (section.sh_type == SHT_DYNSYM &&
		    find_symbol(&image, &section, symbol, &found) &&
		    read_section(&image, found.st_shndx, &section))
			copy_out(&image, section.sh_offset + found.st_value - section.sh_addr,
				 &value, sizeof(value));
	image_close(&image);
	return value;
}

uint32_t binary_lua_version(const char *path)
{
	static const char *const spellings[] = { "liblua5.", "liblua-5.", "liblua.so.5." };
	struct image image = image_open(path);
	uint32_t version = 0;

	for (size_t i = 0; image.size && !version && i < COUNT_OF(spellings); i++) {
		size_t length = strlen(spellings[i]);
		const char *name = memmem(image.bytes, image.size - 1, spellings[i], length);

		if (name && isdigit((unsigned char)name[length]))
			version = 500 + (uint32_t)(name[length] - '0');
	}
	image_close(&image);
	return version;
}
