AC_PREREQ([2.69])
AC_INIT([smoe], [0.1.0])
AC_CONFIG_SRCDIR([plugin/core/plan/verdict.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([dladdr], [dl])

dnl Every missing dependency is named at the end, not just the first.
missing=
AC_DEFUN([SMOE_MISSING], [missing="$missing
  $1 (Debian: $2, Enterprise Linux: $3)"])

PKG_CHECK_MODULES([YAML], [yaml-0.1], [], [SMOE_MISSING([libyaml], [libyaml-dev], [libyaml-devel])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [],
	[SMOE_MISSING([hwloc 2], [libhwloc-dev], [hwloc-devel])])
PKG_CHECK_MODULES([JSON], [json-c], [], [SMOE_MISSING([json-c], [libjson-c-dev], [json-c-devel])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CHECK_PROG([SCDOC], [scdoc], [scdoc], [false])
AS_IF([test "$SCDOC" = false && test ! -f "$srcdir/docs/man/smoe.1"],
	[SMOE_MISSING([scdoc, for the man pages], [scdoc], [scdoc])])

AC_ARG_WITH([slurm],
	[AS_HELP_STRING([--with-slurm=PREFIX],
		[where Slurm is installed, if not beside sbatch; --without-slurm builds only the launcher])],
	[], [with_slurm=yes])
AS_IF([test "$with_slurm" = yes], [
	AC_PATH_PROG([SBATCH], [sbatch], [/usr/bin/sbatch])
	with_slurm=`AS_DIRNAME(["$SBATCH"])`
	with_slurm=`AS_DIRNAME(["$with_slurm"])`
	AS_IF([test ! -f "$with_slurm/include/slurm/spank.h"], [with_slurm=/usr])])
AS_IF([test "$with_slurm" != no], [
	AS_IF([test "$with_slurm" != /usr], [SLURM_CFLAGS="-isystem $with_slurm/include"])
	AC_MSG_CHECKING([for Slurm's headers under $with_slurm])
	AS_IF([test -f "$with_slurm/include/slurm/spank.h"], [AC_MSG_RESULT([yes])], [
		AC_MSG_RESULT([no])
		SMOE_MISSING([Slurm's headers under $with_slurm; or give --with-slurm=PREFIX or --without-slurm],
			[libslurm-dev], [slurm-devel])])])
AC_SUBST([SLURM_CFLAGS])
AC_SUBST([SLURM_PREFIX], [$with_slurm])
AM_CONDITIONAL([WITH_SLURM], [test "$with_slurm" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])],
	[AS_IF([test "$enableval" = yes], [WERROR=-Werror])])
AC_SUBST([WERROR])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
