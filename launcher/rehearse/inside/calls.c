#include "launcher/rehearse/inside/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "launcher/rehearse/inside/contents.h"
#include "launcher/rehearse/inside/events.h"
#include "launcher/rehearse/inside/kernel.h"
#include "launcher/rehearse/inside/lookups.h"
#include "launcher/rehearse/inside/mirror.h"
#include "launcher/rehearse/inside/outside.h"
#include "launcher/rehearse/inside/prior.h"
#include "launcher/rehearse/inside/shadow.h"
#include "launcher/rehearse/inside/tools.h"
#include "launcher/rehearse/inside/trail.h"
#include "launcher/rehearse/inside/view.h"

#define NONE (-1)
#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

/*
 * A stand-in calls sync() to ask the supervisor to let other processes run. The real call is never
 * made: no tool needs it, and it would flush the machine's disks.
 */
#define SYS_LET_OTHERS_RUN SYS_sync

struct system_call {
	struct arena *arena;
	const struct programs *programs;
	struct caller *caller;
	const __u64 *arguments;
	const __u64 *after_path; /* the arguments that follow it */
	const char *path;	 /* absolute */
	const char *reached;	 /* by shadow_reach(), which may give NULL */
	unsigned long flags;
	enum outside outside;
};

static int before_execution(const struct system_call *call)
{
	contents_fill(call->path);
	return programs_prepare(call->caller, call->programs, call->path);
}

static void note_look(const struct system_call *call, bool is_found)
{
	/* bash has a hook for a command that it cannot find, but other shells only search PATH. */
	if (text_after(call->path, LAST_ON_PATH "/") && !caller_is(call->caller, "bash"))
		shadow_replace(call->arena, call->path, STAND_IN);
	if (!call->programs->marked || caller_is(call->caller, STAND_IN_FILE))
		return;
	if (is_found)
		lookup_note_found(call->arena, call->programs, call->path);
	else
		lookup_note(call->arena, call->programs, call->path);
}

/* False if the kernel is to answer. */
static bool look(const struct system_call *call, struct stat *status)
{
	unsigned ways = SHADOW_LOOK;

	if (!(call->flags & AT_SYMLINK_NOFOLLOW))
		ways |= SHADOW_FOLLOW;
	const char *path = shadow_reach(call->arena, call->path, ways);
	bool is_found = path && view_status(call->caller, path, status);

	note_look(call, is_found);
	return is_found;
}

static int before_stat(const struct system_call *call)
{
	struct stat status;

	if (!look(call, &status))
		return GO_ON;
	return caller_write(call->caller, call->after_path[0], &status, sizeof(status));
}

static int before_statx(const struct system_call *call)
{
	struct stat status;

	if (!look(call, &status))
		return GO_ON;
	return view_write_statx(call->caller, call->arguments[4], &status);
}

static int before_listing(const struct system_call *call)
{
	return view_list(call->caller, (int)call->arguments[0], call->arguments[1],
			 (unsigned)call->arguments[2]);
}

/* It is enough that the path has been reached. */
static int before_naming(const struct system_call *call)
{
	(void)call;
	return GO_ON;
}

/* A stand-in's own changes are those that put a container's mounts in place. */
static void note_work(const struct system_call *call, const char *kind, const char *path)
{
	if (path && !text_after(path, OWN "/") && !caller_is(call->caller, STAND_IN_FILE))
		prior_note_path(kind, path);
}

static int before_new_name(const struct system_call *call)
{
	note_work(call, "changed", call->reached);
	return GO_ON;
}

static int before_new_directory(const struct system_call *call)
{
	/* What cp or tar makes is about to be filled, and a mirror is so without another call. */
	note_work(call, caller_is(call->caller, "mkdir") ? "made" : "changed", call->reached);
	if (call->reached)
		view_note_new_directory(call->caller, call->reached);
	return GO_ON;
}

/* An image has directories that this machine lacks, and so has a node where no stand-in runs. */
static int before_entering(const struct system_call *call)
{
	const char *inside = text_format(call->arena, "%s/", call->path);

	if (!file_exists(call->path) && caller_is_in_container(call->caller))
		shadow_reach(call->arena, inside, SHADOW_CREATE);
	if (caller_is(call->caller, STAND_IN_FILE))
		return GO_ON;
	lookup_note_entering(call->path);
	if (!file_exists(call->path) && lookup_is_owed(call->arena, call->path))
		shadow_reach(call->arena, inside, SHADOW_CREATE);
	return GO_ON;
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

static int before_change(const struct system_call *call)
{
	if (!call->reached && is_own_device(call->path))
		return GO_ON;
	if (!call->reached)
		return EROFS;
	shadow_file(call->arena, call->reached, !(call->flags & O_TRUNC));
	if (call->flags & O_TRUNC)
		contents_drop(call->reached);
	if (call->flags & O_RDWR)
		contents_fill(call->reached);
	return GO_ON;
}

/* For calls that set a mode, times or extended attributes. */
static int before_setting(const struct system_call *call)
{
	if (call->outside == OUTSIDE_DEVICE)
		return DONE;
	note_work(call, "changed", call->reached);
	return before_change(call);
}

/* The sandbox has only the one user, so cp -a and tar could keep no other owner. */
static int before_new_owner(const struct system_call *call)
{
	(void)call;
	return DONE;
}

/* cp asks for a clone before it copies a file. */
static int before_cloning(const struct system_call *call)
{
	const char *from = caller_open_path(call->caller, (int)call->arguments[2]);
	const char *to = caller_open_path(call->caller, (int)call->arguments[0]);

	if (from && to && contents_clone(from, to))
		return DONE;
	return EOPNOTSUPP;
}

/* For each name that is removed, renamed or replaced. */
static int before_removal(const struct system_call *call)
{
	const char *path = shadow_reach(call->arena, call->path, 0);

	note_work(call, "changed", path);
	if (path)
		shadow_release(call->arena, path);
	return GO_ON;
}

static int before_reading_link(const struct system_call *call)
{
	return view_read_link(call->caller, call->path, call->after_path[0],
			      (unsigned)call->after_path[1]);
}

static void note_reading(const struct system_call *call)
{
	if (lookup_is_optional(call->path))
		return;
	lookup_note_reading(call->arena, call->programs, call->path);
	if (text_after(call->path, "/dev/") || text_after(call->path, "/proc/"))
		return;
	if (access(call->path, F_OK) == 0)
		return;
	/* These fail, and then their stand-in answers. */
	if (caller_is(call->caller, "tar") || caller_is(call->caller, "gzip"))
		return;
	if (!caller_is_in_container(call->caller)) {
		event_add("missed", call->path);
		if (lookup_is_owed(call->arena, call->path) && caller_is(call->caller, "bash"))
			shadow_replace(call->arena, call->path, "/dev/null");
		return;
	}
	event_add("guessed", call->path);
	shadow_replace(call->arena, call->path, "/dev/null");
}

/* Even opening a real pipe would wake whoever waits at its other end. */
static int before_opening_pipe(const struct system_call *call)
{
	before_change(call);
	if (outside_find(call->arena, call->caller->pid, call->path) != OUTSIDE_SAFE)
		return EACCES;
	return GO_ON;
}

static int before_opening(const struct system_call *call)
{
	if (call->outside == OUTSIDE_PIPE)
		return before_opening_pipe(call);
	if (call->flags & WRITING) {
		note_work(call, "changed", call->reached);
		return before_change(call);
	}
	if (call->flags & O_PATH)
		return GO_ON;
	if (call->flags & O_DIRECTORY) {
		lookup_note_listing(call->arena, call->programs, call->path);
		return GO_ON;
	}
	/* The dynamic loader and the C library open their own files with O_CLOEXEC. */
	if (!(call->flags & O_CLOEXEC))
		note_reading(call);
	if (call->reached && (call->flags & O_NOFOLLOW) && shadow_is_link(call->path))
		return view_open_link(call->caller, call->reached, (int)call->flags);
	if (contents_are_mirrored(call->path) && !caller_is(call->caller, "cp"))
		contents_fill(call->path);
	return GO_ON;
}

static int before_access(const struct system_call *call)
{
	if (call->flags & W_OK)
		return before_change(call);
	note_look(call, false);
	/* The mirror of a directory is open to the script, whoever owns the real one. */
	const struct mirror *mirror = mirror_at(call->path);

	if (mirror && (call->flags & R_OK) && access(mirror->real, R_OK) != 0)
		return errno;
	return GO_ON;
}

#ifdef SYS_open
static int before_lstat(const struct system_call *call)
{
	struct system_call looking = *call;

	looking.flags = AT_SYMLINK_NOFOLLOW;
	return before_stat(&looking);
}

static int before_creat(const struct system_call *call)
{
	struct system_call opening = *call;

	opening.flags = O_WRONLY | O_CREAT | O_TRUNC;
	return before_opening(&opening);
}
#endif

/*
 * The numbers say which argument holds what. A call with two paths has two rows, and one with none
 * works on the descriptor in `directory`.
 */
static const struct {
	int number;
	int (*before)(const struct system_call *call);
	int directory;
	int path;
	int flags;
	unsigned ignored; /* with one of these flags, the supervisor never sees the call */
} intercepted[] = {
#define NO_FLAGS NONE, 0
	{ SYS_execve, before_execution, NONE, 0, NO_FLAGS },
	{ SYS_openat, before_opening, 0, 1, 2, 0 },
	{ SYS_newfstatat, before_stat, 0, 1, 3, AT_EMPTY_PATH },
	{ SYS_statx, before_statx, 0, 1, 2, AT_EMPTY_PATH },
	{ SYS_getdents64, before_listing, 0, NONE, NO_FLAGS },
	{ SYS_ioctl, before_cloning, 0, NONE, NO_FLAGS }, /* only FICLONE */
	{ SYS_chdir, before_entering, NONE, 0, NO_FLAGS },
	{ SYS_mkdirat, before_new_directory, 0, 1, NO_FLAGS },
	{ SYS_unlinkat, before_removal, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_removal, 0, 1, NO_FLAGS },
	{ SYS_renameat2, before_removal, 2, 3, NO_FLAGS },
	{ SYS_symlinkat, before_new_name, 1, 2, NO_FLAGS },
	{ SYS_linkat, before_naming, 0, 1, NO_FLAGS },
	{ SYS_linkat, before_new_name, 2, 3, NO_FLAGS },
	{ SYS_mknodat, before_naming, 0, 1, NO_FLAGS },
	{ SYS_truncate, before_change, NONE, 0, NO_FLAGS },
	{ SYS_fchmodat, before_setting, 0, 1, NO_FLAGS },
	{ SYS_FCHMODAT2, before_setting, 0, 1, NO_FLAGS },
	{ SYS_fchmod, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_fchown, before_new_owner, 0, NONE, NO_FLAGS },
	{ SYS_fchownat, before_new_owner, 0, 1, NO_FLAGS },
	{ SYS_utimensat, before_setting, 0, 1, NO_FLAGS },
	{ SYS_setxattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_lsetxattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_fsetxattr, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_removexattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_lremovexattr, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_fremovexattr, before_setting, 0, NONE, NO_FLAGS },
	{ SYS_faccessat, before_access, 0, 1, 2, 0 },
	{ SYS_FACCESSAT2, before_access, 0, 1, 2, 0 },
	{ SYS_readlinkat, before_reading_link, 0, 1, NO_FLAGS },
#ifdef SYS_open /* aarch64 has only the forms above */
	{ SYS_open, before_opening, NONE, 0, 1, 0 },
	{ SYS_creat, before_creat, NONE, 0, NO_FLAGS },
	{ SYS_stat, before_stat, NONE, 0, NO_FLAGS },
	{ SYS_lstat, before_lstat, NONE, 0, NO_FLAGS },
	{ SYS_access, before_naming, NONE, 0, NO_FLAGS },
	{ SYS_mkdir, before_new_directory, NONE, 0, NO_FLAGS },
	{ SYS_unlink, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rmdir, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_removal, NONE, 0, NO_FLAGS },
	{ SYS_rename, before_removal, NONE, 1, NO_FLAGS },
	{ SYS_symlink, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_link, before_naming, NONE, 0, NO_FLAGS },
	{ SYS_link, before_new_name, NONE, 1, NO_FLAGS },
	{ SYS_chmod, before_setting, NONE, 0, NO_FLAGS },
	{ SYS_chown, before_new_owner, NONE, 0, NO_FLAGS },
	{ SYS_lchown, before_new_owner, NONE, 0, NO_FLAGS },
	{ SYS_readlink, before_reading_link, NONE, 0, NO_FLAGS },
#endif
#ifdef SYS_renameat
	{ SYS_renameat, before_removal, 0, 1, NO_FLAGS },
	{ SYS_renameat, before_removal, 2, 3, NO_FLAGS },
#endif
};

/*
 * A socket in the tree of files can be reached even on a read-only mount, and the sandbox may share
 * the machine's network. The rest are other forms of the calls above.
 */
static const int refused[] = {
	SYS_socket,  SYS_bind,		 SYS_connect,	 SYS_execveat,
	SYS_OPENAT2, SYS_IO_URING_SETUP, SYS_SETXATTRAT, SYS_REMOVEXATTRAT,
#ifdef SYS_open
	SYS_mknod,   SYS_utime,		 SYS_utimes,	 SYS_futimesat,
#endif
};

/* Each would have to be answered for a file that has no link yet, and no script needs them. */
static const int unsupported[] = { SYS_getxattr, SYS_lgetxattr, SYS_listxattr, SYS_llistxattr };

/* A lock on a real file would hold up a running job. These and flock() succeed without one. */
static const int locking_commands[] = { F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW, F_SETLEASE };

/* Each of these functions returns 0, or minus an error number, as libseccomp does. */
static int set_attributes(scmp_filter_ctx filter)
{
	/* Another ABI numbers its calls differently, so none of the rules would match them. */
	int status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);

	/* Older kernels would otherwise slow the script down with a mitigation for Spectre. */
	if (!status)
		status = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	/* Report the kernel's own error numbers, and not ECANCELED for all of them. */
	if (!status)
		status = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
	return status;
}

/* Adds a rule that applies only where (argument & mask) == value. */
static int add_masked_rule(scmp_filter_ctx filter, uint32_t action, int number, int argument,
			   uint32_t mask, int value)
{
	struct scmp_arg_cmp test = { (unsigned)argument, SCMP_CMP_MASKED_EQ, mask,
				     (unsigned)value };

	return seccomp_rule_add_array(filter, action, number, 1, &test);
}

static int add_notifying_rule(scmp_filter_ctx filter, size_t row)
{
	if (intercepted[row].number == SYS_ioctl)
		return add_masked_rule(filter, SCMP_ACT_NOTIFY, SYS_ioctl, 1, UINT32_MAX,
				       CLONE_FILE);
	if (!intercepted[row].ignored)
		return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, intercepted[row].number, 0);
	return add_masked_rule(filter, SCMP_ACT_NOTIFY, intercepted[row].number,
			       intercepted[row].flags, intercepted[row].ignored, 0);
}

/* ksh's pipes are pairs of Unix streams. Any other pair could send to an address. */
static int refuse_other_pairs(scmp_filter_ctx filter)
{
	int status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_socketpair, 1,
				      SCMP_A0(SCMP_CMP_NE, AF_UNIX, 0));

	if (status)
		return status;
	/* SOCK_RAW has this bit too. */
	return add_masked_rule(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_socketpair, 1, SOCK_DGRAM,
			       SOCK_DGRAM);
}

static int add_rules(scmp_filter_ctx filter)
{
	int status = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_LET_OTHERS_RUN, 0);

	for (size_t i = 0; !status && i < COUNT_OF(intercepted); i++)
		status = add_notifying_rule(filter, i);
	for (size_t i = 0; !status && i < COUNT_OF(refused); i++)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), refused[i], 0);
	for (size_t i = 0; !status && i < COUNT_OF(unsupported); i++)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOTSUP), unsupported[i], 0);
	/* The kernel reads only the low 32 bits of fcntl()'s command. */
	for (size_t i = 0; !status && i < COUNT_OF(locking_commands); i++)
		status = add_masked_rule(filter, SCMP_ACT_ERRNO(0), SYS_fcntl, 1, UINT32_MAX,
					 locking_commands[i]);
	if (!status)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SYS_flock, 0);
	if (!status)
		status = refuse_other_pairs(filter);
	return status;
}

int calls_intercept(bool sees_exits)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (!filter)
		return -ENOMEM;
	int result = set_attributes(filter);
	if (!result)
		result = add_rules(filter);
	if (!result && sees_exits)
		result = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_exit_group, 0);
	if (!result)
		result = seccomp_load(filter);
	if (!result)
		result = seccomp_notify_fd(filter);
	seccomp_release(filter);
	return result;
}

void calls_wake_synchronously(int listener)
{
	ioctl(listener, SET_LISTENER_FLAGS, SYNCHRONOUS_WAKE_UP);
}

static void read_call(struct system_call *call, size_t row)
{
	int directory = AT_FDCWD;
	__u64 address = 0;

	if (intercepted[row].directory != NONE)
		directory = (int)call->arguments[intercepted[row].directory];
	if (intercepted[row].path != NONE) {
		address = call->arguments[intercepted[row].path];
		call->after_path = call->arguments + intercepted[row].path + 1;
	}
	call->path = caller_path(call->caller, directory, address);
	if (intercepted[row].flags != NONE)
		call->flags = call->arguments[intercepted[row].flags];
}

static enum outside outside_of(const struct system_call *call, size_t row)
{
	bool reads = intercepted[row].before == before_opening && !(call->flags & WRITING);
	pid_t pid = call->caller->pid;

	/* Only one of our links leads out of memory. */
	if (call->reached && !shadow_is_link(call->reached))
		return OUTSIDE_SAFE;
	if (!reads && outside_find_directory(call->arena, pid, call->path) == OUTSIDE_WRITABLE)
		return OUTSIDE_WRITABLE;
	return outside_find(call->arena, pid, call->path);
}

/* stat() changes nothing, and `ls -l` must neither link nor automount all that it lists. */
static bool only_looks(size_t row)
{
#ifdef SYS_open
	if (intercepted[row].number == SYS_stat || intercepted[row].number == SYS_lstat)
		return true;
#endif
	return intercepted[row].number == SYS_newfstatat || intercepted[row].number == SYS_statx;
}

static bool loads_library(const struct system_call *call, size_t row)
{
	return intercepted[row].before == before_opening && call->flags == (O_RDONLY | O_CLOEXEC) &&
	       shadow_reach_library(call->arena, call->path);
}

static int prepare_call(struct system_call call, size_t row)
{
	read_call(&call, row);
	if (!call.path)
		return EFAULT;
	if (!*call.path)
		return ENOENT;
	if (loads_library(&call, row))
		return GO_ON;
	if (!only_looks(row)) {
		call.reached = shadow_reach(call.arena, call.path, SHADOW_FOLLOW);
		call.outside = outside_of(&call, row);
	}
	if (call.outside == OUTSIDE_WRITABLE)
		return NEW_MOUNT;
	return intercepted[row].before(&call);
}

enum answer calls_answer(int listener, const struct programs *programs, uint64_t *id)
{
	struct seccomp_notif request = { 0 };
	struct arena scratch = { 0 };
	int result = GO_ON;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
		return ANSWER_GIVEN;
	*id = request.id;
	if (request.data.nr == SYS_LET_OTHERS_RUN)
		return ANSWER_HELD;
	struct caller caller = { &scratch, listener, request.id, (pid_t)request.pid, 0 };
	struct system_call call = { .arena = &scratch,
				    .programs = programs,
				    .caller = &caller,
				    .arguments = request.data.args };

	if (request.data.nr == SYS_exit_group && (uint8_t)call.arguments[0])
		trail_note_failure(&scratch, caller.pid, (uint8_t)call.arguments[0]);
	for (size_t i = 0; i < COUNT_OF(intercepted) && result == GO_ON; i++)
		if (intercepted[i].number == request.data.nr)
			result = prepare_call(call, i);
	arena_release(&scratch);
	if (result == NEW_MOUNT)
		return ANSWER_NEW_MOUNT;
	caller_respond(&caller, result);
	return ANSWER_GIVEN;
}

void calls_release(int listener, uint64_t id)
{
	caller_respond(&(struct caller){ .listener = listener, .id = id }, DONE);
}

void calls_let_others_run(void)
{
	TEMP_FAILURE_RETRY(syscall(SYS_LET_OTHERS_RUN));
}
