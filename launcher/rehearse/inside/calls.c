#include "launcher/rehearse/inside/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "launcher/rehearse/inside/events.h"
#include "launcher/rehearse/inside/lookups.h"
#include "launcher/rehearse/inside/shadow.h"
#include "launcher/rehearse/inside/tools.h"

#define GO_ON 0
#define DONE (-1) /* the call succeeds without being carried out; any other result is its error */
#define NONE (-1)

/* From Linux 6.6, whose headers the build may lack. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define SYNCHRONOUS_WAKE_UP 1UL

struct call {
	struct arena *arena;
	const struct programs *programs;
	pid_t pid;
	const char *path; /* absolute */
	unsigned long flags;
};

static bool is_in_container(const struct call *call)
{
	struct error error;
	size_t length = 0;
	const char *variables =
		file_read(call->arena, text_format(call->arena, "/proc/%d/environ", call->pid),
			  NULL, &length, &error);

	return variables &&
	       memmem(variables, length, CONTEXT_CONTAINER "=", sizeof(CONTEXT_CONTAINER));
}

static int before_execution(const struct call *call)
{
	return programs_prepare(call->arena, call->programs, call->path,
				!file_exists(call->path) && is_in_container(call));
}

static bool is_made_by(const struct call *call, const char *name)
{
	char program[PATH_MAX] = "";

	return readlink(text_format(call->arena, "/proc/%d/exe", call->pid), program,
			sizeof(program) - 1) > 0 &&
	       text_equal(path_base(program), name);
}

static int before_looking(const struct call *call)
{
	/* bash has a hook for a command that it cannot find, but other shells only search PATH. */
	if (text_after(call->path, LAST_ON_PATH "/") && !is_made_by(call, "bash"))
		shadow_replace(call->arena, call->path, STAND_IN);
	if (call->programs->marked && !is_made_by(call, STAND_IN_FILE))
		lookup_note(call->arena, call->programs, call->path);
	return GO_ON;
}

static int before_new_name(const struct call *call)
{
	shadow_reach(call->arena, call->path, 0);
	return GO_ON;
}

static int before_directory(const struct call *call)
{
	const char *path = shadow_reach(call->arena, call->path, SHADOW_FOLLOW);

	if (path)
		shadow_directory(call->arena, path);
	return GO_ON;
}

/* An image has directories that this machine lacks. */
static int before_entering(const struct call *call)
{
	if (!file_exists(call->path) && is_in_container(call))
		shadow_reach(call->arena, text_format(call->arena, "%s/-", call->path),
			     SHADOW_CREATE);
	return before_directory(call);
}

/* The sandbox has its own /dev, and the descriptors in /proc are the script's. */
static bool is_own_device(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISCHR(status.st_mode))
		return true;
	return !strstr(path, "..") &&
	       (text_after(path, "/dev/") || (text_after(path, "/proc/") && strstr(path, "/fd/")));
}

static int before_change(const struct call *call)
{
	const char *path = shadow_reach(call->arena, call->path, SHADOW_FOLLOW);

	if (!path)
		return is_own_device(call->path) ? GO_ON : EROFS;
	shadow_directory(call->arena, path);
	shadow_file(path, !(call->flags & O_TRUNC));
	return GO_ON;
}

static int before_removal(const struct call *call)
{
	/* rm -r has followed one of our links, and will remove that last. */
	if (text_after(call->path, HOST "/"))
		return DONE;
	const char *path = shadow_reach(call->arena, call->path, 0);
	return path && shadow_is_link(path) && unlink(path) == 0 ? DONE : GO_ON;
}

/* To realpath, our links are the files that they stand for. */
static int before_reading_link(const struct call *call)
{
	return shadow_is_link(call->path) ? EINVAL : GO_ON;
}

/* The C library and a login shell look for these in several places. */
static bool is_optional(const char *path)
{
	return strstr(path, "/locale") || strstr(path, "/gconv") ||
	       text_ends_with(path, "profile") || text_after(path_base(path), ".bash_log") ||
	       text_after(path_base(path), ".z");
}

static int before_reading(const struct call *call)
{
	struct stat status;

	if (is_optional(call->path))
		return GO_ON;
	lookup_note_reading(call->arena, call->programs, call->path);
	if (text_after(call->path, "/dev/") || text_after(call->path, "/proc/"))
		return GO_ON;
	/* Reading a pipe of the real machine would take its data from someone else. */
	if (stat(call->path, &status) == 0)
		return S_ISFIFO(status.st_mode) ? before_change(call) : GO_ON;
	/* The marked take made this name up. The first take looks for the real file. */
	if (strstr(call->path, MARK))
		return GO_ON;
	if (!is_in_container(call)) {
		event_add("missed", call->path);
		return GO_ON;
	}
	event_add("guessed", call->path);
	shadow_replace(call->arena, call->path, "/dev/null");
	return GO_ON;
}

static int before_opening(const struct call *call)
{
	if (call->flags & (O_WRONLY | O_RDWR | O_CREAT))
		return before_change(call);
	/* cp, mv and ln open their target directory so, and then write beneath it. */
	if (call->flags & O_PATH)
		return before_directory(call);
	if (!(call->flags & O_DIRECTORY))
		return before_reading(call);
	lookup_note_listing(call->arena, call->programs, call->path);
	return GO_ON;
}

static int before_access(const struct call *call)
{
	return call->flags & W_OK ? before_change(call) : before_looking(call);
}

/* The numbers say which argument holds what. A call with two paths has two rows. */
static const struct {
	int number;
	int (*before)(const struct call *call);
	int directory;
	int path;
	int flags;
	unsigned mask; /* if those of its flags are `ignored`, the supervisor never sees the call */
	unsigned ignored;
} intercepted[] = {
/* The dynamic loader and the C library open their own files with O_CLOEXEC. */
#define UNLESS_LIBRARYS (O_CLOEXEC | O_ACCMODE | O_CREAT | O_PATH | O_DIRECTORY), O_CLOEXEC
#define NO_FLAGS NONE, 0, 0
	{ SYS_execve, before_execution, NONE, 0, NO_FLAGS },
	{ SYS_openat, before_opening, 0, 1, 2, UNLESS_LIBRARYS },
	{ SYS_newfstatat, before_looking, 0, 1, 3, AT_EMPTY_PATH, AT_EMPTY_PATH },
	{ SYS_chdir, before_entering, NONE, 0, NO_FLAGS },
	{ SYS_mkdirat, before_directory, 0, 1, NO_FLAGS },
	{ SYS_unlinkat, before_removal, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_new_name, 2, 3, NO_FLAGS },
	{ SYS_symlinkat, before_new_name, 1, 2, NO_FLAGS },
	{ SYS_linkat, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_linkat, before_new_name, 2, 3, NO_FLAGS },
	{ SYS_fchmodat, before_change, 0, 1, NO_FLAGS },
	{ SYS_faccessat, before_access, 0, 1, 2, 0, 0 },
	{ SYS_faccessat2, before_access, 0, 1, 2, 0, 0 },
	{ SYS_readlinkat, before_reading_link, 0, 1, NO_FLAGS },
#ifdef SYS_open /* aarch64 has only the forms above */
	{ SYS_open, before_opening, NONE, 0, 1, UNLESS_LIBRARYS },
	{ SYS_stat, before_looking, NONE, 0, NO_FLAGS },
	{ SYS_mkdir, before_directory, NONE, 0, NO_FLAGS },
	{ SYS_unlink, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rmdir, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_new_name, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_symlink, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_chmod, before_change, NONE, 0, NO_FLAGS },
	{ SYS_readlink, before_reading_link, NONE, 0, NO_FLAGS },
#endif
#ifdef SYS_renameat
	{ SYS_renameat, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_renameat, before_new_name, 2, 3, NO_FLAGS },
#endif
};

/* A socket in the tree of files can be reached even on a read-only mount without a network. */
static const int refused[] = { SYS_socket, SYS_connect, SYS_execveat, SYS_openat2,
			       SYS_io_uring_setup };

struct filter {
	struct arena *arena;
	struct sock_filter *items;
	size_t count;
};

static void emit(struct filter *filter, unsigned short code, unsigned operand, unsigned char if_not)
{
	APPEND(filter->arena, filter->items, filter->count,
	       (struct sock_filter){ code, 0, if_not, operand });
}

int calls_intercept(struct arena *arena)
{
	struct filter filter = { .arena = arena };

	emit(&filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		emit(&filter, BPF_JMP | BPF_JEQ | BPF_K, (unsigned)refused[i], 1);
		emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS, 0);
	}
	for (size_t i = 0; i < COUNT_OF(intercepted); i++) {
		unsigned mask = intercepted[i].mask;

		emit(&filter, BPF_JMP | BPF_JEQ | BPF_K, (unsigned)intercepted[i].number,
		     mask ? 5 : 1);
		if (mask) {
			emit(&filter, BPF_LD | BPF_W | BPF_ABS,
			     (unsigned)(offsetof(struct seccomp_data, args) +
					sizeof(__u64) * (size_t)intercepted[i].flags),
			     0);
			emit(&filter, BPF_ALU | BPF_AND | BPF_K, mask, 0);
			emit(&filter, BPF_JMP | BPF_JEQ | BPF_K, intercepted[i].ignored, 1);
			emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
		}
		emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF, 0);
	}
	emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);

	struct sock_fprog program = { (unsigned short)filter.count, filter.items };
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			    &program);
}

void calls_hurry(int listener)
{
	ioctl(listener, SET_LISTENER_FLAGS, SYNCHRONOUS_WAKE_UP);
}

/* NULL if it cannot be read. */
static const char *absolute_path(struct arena *arena, pid_t pid, int directory, __u64 address)
{
	char path[PATH_MAX + 1];
	char base[PATH_MAX];
	struct iovec ours = { path, PATH_MAX };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	struct iovec theirs = { (void *)(uintptr_t)address, PATH_MAX };
	ssize_t length = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);

	if (length <= 0)
		return NULL;
	path[length] = '\0';
	if (*path == '/')
		return arena_strdup(arena, path);
	length = readlink(directory == AT_FDCWD
				  ? text_format(arena, "/proc/%d/cwd", pid)
				  : text_format(arena, "/proc/%d/fd/%d", pid, directory),
			  base, sizeof(base));
	return length > 0 ? text_format(arena, "%.*s/%s", (int)length, base, path) : NULL;
}

void calls_answer(int listener, const struct programs *programs)
{
	struct seccomp_notif request = { 0 };
	struct arena scratch = { 0 };
	int result = GO_ON;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
		return;
	const __u64 *arguments = request.data.args;
	for (size_t i = 0; i < COUNT_OF(intercepted) && result == GO_ON; i++) {
		if (intercepted[i].number != request.data.nr)
			continue;
		struct call call = { &scratch, programs, (pid_t)request.pid, NULL, 0 };
		int directory = intercepted[i].directory;

		call.path = absolute_path(&scratch, call.pid,
					  directory == NONE ? AT_FDCWD : (int)arguments[directory],
					  arguments[intercepted[i].path]);
		if (intercepted[i].flags != NONE)
			call.flags = arguments[intercepted[i].flags];
		result = call.path ? intercepted[i].before(&call) : EFAULT;
	}
	struct seccomp_notif_resp response = { .id = request.id };
	if (result == GO_ON)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result != DONE)
		response.error = -result;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	arena_release(&scratch);
}
