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
#include "launcher/rehearse/inside/outside.h"
#include "launcher/rehearse/inside/shadow.h"
#include "launcher/rehearse/inside/tools.h"

#define GO_ON 0
#define DONE (-1) /* the call succeeds without being carried out; any other result is its error */
#define NONE (-1)
#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

/* No tool needs this call, and it would flush the real machine's disks. */
#define SYS_LET_OTHERS_RUN SYS_sync

/* From Linux 6.6 and 6.13. Their numbers are the same on every architecture. */
#define SYS_FCHMODAT2 452
#define SYS_SETXATTRAT 463
#define SYS_REMOVEXATTRAT 466

/* From Linux 6.6, whose headers the build may lack. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define SYNCHRONOUS_WAKE_UP 1UL

struct call {
	struct arena *arena;
	const struct programs *programs;
	pid_t pid;
	const char *path; /* absolute */
	unsigned long flags;
	enum outside outside;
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
	if (!is_made_by(call, STAND_IN_FILE))
		lookup_note_entering(call->path);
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

/* Times, an owner or attributes. The read-only mount refuses these for any other real file. */
static int before_setting(const struct call *call)
{
	return call->outside == OUTSIDE_DEVICE ? DONE : GO_ON;
}

static int before_new_mode(const struct call *call)
{
	return call->outside == OUTSIDE_DEVICE ? DONE : before_change(call);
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

static int before_reading(const struct call *call)
{
	if (lookup_is_optional(call->path))
		return GO_ON;
	lookup_note_reading(call->arena, call->programs, call->path);
	if (text_after(call->path, "/dev/") || text_after(call->path, "/proc/"))
		return GO_ON;
	if (access(call->path, F_OK) == 0)
		return GO_ON;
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

/* Even opening a real pipe would wake whoever waits at its other end. */
static int before_opening_pipe(const struct call *call)
{
	before_change(call);
	return outside_find(call->arena, call->pid, call->path) == OUTSIDE_SAFE ? GO_ON : EACCES;
}

static int before_opening(const struct call *call)
{
	if (call->outside == OUTSIDE_PIPE)
		return before_opening_pipe(call);
	if (call->flags & WRITING)
		return before_change(call);
	/* cp, mv and ln open their target directory so, and then write beneath it. */
	if (call->flags & O_PATH)
		return before_directory(call);
	/* The dynamic loader and the C library open their own files with O_CLOEXEC. */
	if (!(call->flags & O_DIRECTORY))
		return call->flags & O_CLOEXEC ? GO_ON : before_reading(call);
	lookup_note_listing(call->arena, call->programs, call->path);
	return GO_ON;
}

static int before_access(const struct call *call)
{
	return call->flags & W_OK ? before_change(call) : before_looking(call);
}

/*
 * The numbers say which argument holds what. A call with two paths has two rows, and one with none
 * works on the descriptor in `directory`.
 */
static const struct {
	int number;
	int (*before)(const struct call *call);
	int directory;
	int path;
	int flags;
	unsigned ignored; /* with one of these flags, the supervisor never sees the call */
} intercepted[] = {
#define NO_FLAGS NONE, 0
	{ SYS_execve, before_execution, NONE, 0, NO_FLAGS },
	{ SYS_openat, before_opening, 0, 1, 2, 0 },
	{ SYS_newfstatat, before_looking, 0, 1, 3, AT_EMPTY_PATH },
	{ SYS_statx, before_looking, 0, 1, 2, AT_EMPTY_PATH },
	{ SYS_chdir, before_entering, NONE, 0, NO_FLAGS },
	{ SYS_mkdirat, before_directory, 0, 1, NO_FLAGS },
	{ SYS_unlinkat, before_removal, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_new_name, 2, 3, NO_FLAGS },
	{ SYS_symlinkat, before_new_name, 1, 2, NO_FLAGS },
	{ SYS_linkat, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_linkat, before_new_name, 2, 3, NO_FLAGS },
	{ SYS_mknodat, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_truncate, before_change, NONE, 0, NO_FLAGS },
	{ SYS_fchmodat, before_new_mode, 0, 1, NO_FLAGS },
	{ SYS_FCHMODAT2, before_new_mode, 0, 1, NO_FLAGS },
	{ SYS_fchmod, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_fchown, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_fchownat, before_setting, 0, 1, NO_FLAGS },
	{ SYS_utimensat, before_setting, 0, 1, NO_FLAGS },
	{ SYS_setxattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_lsetxattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_fsetxattr, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_removexattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_lremovexattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_fremovexattr, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_faccessat, before_access, 0, 1, 2, 0 },
	{ SYS_faccessat2, before_access, 0, 1, 2, 0 },
	{ SYS_readlinkat, before_reading_link, 0, 1, NO_FLAGS },
#ifdef SYS_open /* aarch64 has only the forms above */
	{ SYS_open, before_opening, NONE, 0, 1, 0 },
	{ SYS_stat, before_looking, NONE, 0, NO_FLAGS },
	{ SYS_mkdir, before_directory, NONE, 0, NO_FLAGS },
	{ SYS_unlink, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rmdir, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_new_name, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_symlink, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_link, before_new_name, NONE, 0, NO_FLAGS },
	{ SYS_link, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_chmod, before_new_mode, NONE, 0, NO_FLAGS },
	{ SYS_chown, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_lchown, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_readlink, before_reading_link, NONE, 0, NO_FLAGS },
#endif
#ifdef SYS_renameat
	{ SYS_renameat, before_new_name, 0, 1, NO_FLAGS },
	{ SYS_renameat, before_new_name, 2, 3, NO_FLAGS },
#endif
};

/*
 * A socket in the tree of files can be reached even on a read-only mount without a network. The
 * rest are other forms of the calls above.
 */
static const int refused[] = {
	SYS_socket,	SYS_connect,	   SYS_execveat, SYS_openat2, SYS_io_uring_setup,
	SYS_SETXATTRAT, SYS_REMOVEXATTRAT,
#ifdef SYS_open
	SYS_creat,	SYS_mknod,	   SYS_utime,	 SYS_utimes,  SYS_futimesat,
#endif
};

/* A lock on a real file would hold up a running job. These and flock() succeed without one. */
static const int locking_commands[] = { F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, F_SETLEASE };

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

static void emit_return_if(struct filter *filter, int value, unsigned result)
{
	emit(filter, BPF_JMP | BPF_JEQ | BPF_K, (unsigned)value, 1);
	emit(filter, BPF_RET | BPF_K, result, 0);
}

static void emit_load_argument(struct filter *filter, int index)
{
	emit(filter, BPF_LD | BPF_W | BPF_ABS,
	     (unsigned)(offsetof(struct seccomp_data, args) + sizeof(__u64) * (size_t)index), 0);
}

int calls_intercept(struct arena *arena)
{
	struct filter filter = { .arena = arena };

	emit(&filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		emit_return_if(&filter, refused[i], SECCOMP_RET_ERRNO | ENOSYS);
	for (size_t i = 0; i < COUNT_OF(intercepted); i++) {
		unsigned ignored = intercepted[i].ignored;

		emit(&filter, BPF_JMP | BPF_JEQ | BPF_K, (unsigned)intercepted[i].number,
		     ignored ? 4 : 1);
		if (ignored) {
			emit_load_argument(&filter, intercepted[i].flags);
			emit(&filter, BPF_JMP | BPF_JSET | BPF_K, ignored, 1);
			emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
		}
		emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF, 0);
	}
	emit_return_if(&filter, SYS_LET_OTHERS_RUN, SECCOMP_RET_USER_NOTIF);
	emit_return_if(&filter, SYS_flock, SECCOMP_RET_ERRNO);
	emit(&filter, BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 1 + 2 * COUNT_OF(locking_commands));
	emit_load_argument(&filter, 1);
	for (size_t i = 0; i < COUNT_OF(locking_commands); i++)
		emit_return_if(&filter, locking_commands[i], SECCOMP_RET_ERRNO);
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
	ssize_t length = address ? process_vm_readv(pid, &ours, 1, &theirs, 1, 0) : 0;

	if (length < 0)
		return NULL;
	path[length] = '\0';
	if (!*path && directory != AT_FDCWD)
		return text_format(arena, "/proc/%d/fd/%d", pid, directory);
	if (*path == '/')
		return arena_strdup(arena, path);
	length = readlink(directory == AT_FDCWD
				  ? text_format(arena, "/proc/%d/cwd", pid)
				  : text_format(arena, "/proc/%d/fd/%d", pid, directory),
			  base, sizeof(base));
	return length > 0 ? text_format(arena, "%.*s/%s", (int)length, base, path) : NULL;
}

static void respond(int listener, uint64_t id, int result)
{
	struct seccomp_notif_resp response = { .id = id };

	if (result == GO_ON)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result != DONE)
		response.error = -result;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static void read_call(struct call *call, size_t row, const __u64 *arguments)
{
	int directory = intercepted[row].directory;
	int path = intercepted[row].path;

	call->path = absolute_path(call->arena, call->pid,
				   directory == NONE ? AT_FDCWD : (int)arguments[directory],
				   path == NONE ? 0 : arguments[path]);
	if (intercepted[row].flags != NONE)
		call->flags = arguments[intercepted[row].flags];
}

static enum outside outside_of(const struct call *call, size_t row)
{
	bool reads = intercepted[row].before == before_opening && !(call->flags & WRITING);

	/* A look changes nothing, and `ls -l` must not mount all that it lists. */
	if (intercepted[row].before == before_looking)
		return OUTSIDE_SAFE;
	/* Each program that starts opens some thirty of these. */
	if (reads && text_after(call->path, "/usr/lib/locale/") && !strstr(call->path, ".."))
		return OUTSIDE_SAFE;
	if (!reads &&
	    outside_find_directory(call->arena, call->pid, call->path) == OUTSIDE_WRITABLE)
		return OUTSIDE_WRITABLE;
	return outside_find(call->arena, call->pid, call->path);
}

enum answer calls_answer(int listener, const struct programs *programs, uint64_t *id)
{
	struct seccomp_notif request = { 0 };
	struct arena scratch = { 0 };
	enum answer answer = ANSWER_GIVEN;
	int result = GO_ON;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
		return ANSWER_GIVEN;
	*id = request.id;
	if (request.data.nr == SYS_LET_OTHERS_RUN)
		return ANSWER_HELD;
	for (size_t i = 0; i < COUNT_OF(intercepted) && result == GO_ON; i++) {
		if (intercepted[i].number != request.data.nr)
			continue;
		struct call call = { .arena = &scratch,
				     .programs = programs,
				     .pid = (pid_t)request.pid };

		read_call(&call, i, request.data.args);
		call.outside = call.path ? outside_of(&call, i) : OUTSIDE_SAFE;
		if (call.outside == OUTSIDE_WRITABLE) {
			answer = ANSWER_NEW_MOUNT;
			break;
		}
		result = call.path ? intercepted[i].before(&call) : EFAULT;
	}
	if (answer == ANSWER_GIVEN)
		respond(listener, request.id, result);
	arena_release(&scratch);
	return answer;
}

void calls_release(int listener, uint64_t id)
{
	respond(listener, id, DONE);
}

void calls_let_others_run(void)
{
	TEMP_FAILURE_RETRY(syscall(SYS_LET_OTHERS_RUN));
}
