bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = launcher/completions/smoe

bin_PROGRAMS += smoe
smoe_LDADD = libbinder.la libcore.la $(YAML_LIBS) $(JSON_LIBS)
smoe_SOURCES = \
	launcher/cli.c \
	launcher/cli.h \
	launcher/commands.def \
	launcher/commands.h \
	launcher/commands/args.c \
	launcher/commands/bind.c \
	launcher/commands/check.c \
	launcher/commands/doctor.c \
	launcher/commands/env.c \
	launcher/commands/exec.c \
	launcher/commands/fit.c \
	launcher/commands/import.c \
	launcher/commands/list.c \
	launcher/commands/ranks.c \
	launcher/commands/show.c \
	launcher/commands/shrink.c \
	launcher/commands/submit.c \
	launcher/complete.c \
	launcher/complete.h \
	launcher/doctor/binary.c \
	launcher/doctor/binary.h \
	launcher/doctor/capture.c \
	launcher/doctor/capture.h \
	launcher/doctor/cluster.c \
	launcher/doctor/cluster.h \
	launcher/doctor/controller.c \
	launcher/doctor/exam.c \
	launcher/doctor/exam.h \
	launcher/doctor/hardware.c \
	launcher/doctor/plugstack.c \
	launcher/doctor/site.c \
	launcher/doctor/suggest.c \
	launcher/job.c \
	launcher/job.h \
	launcher/json.c \
	launcher/json.h \
	launcher/main.c \
	launcher/picture/picture.c \
	launcher/picture/picture.h \
	launcher/picture/screen.c \
	launcher/picture/svg.c \
	launcher/report.c \
	launcher/report.h \
	launcher/save.c \
	launcher/save.h \
	launcher/submit/directives.c \
	launcher/submit/options.c \
	launcher/submit/options.h \
	launcher/submit/sbatch.c \
	launcher/submit/sbatch.h \
	launcher/submit/script.c \
	launcher/submit/submission.h \
	launcher/terminal.c \
	launcher/terminal.h \
	launcher/trainer.c \
	launcher/trainer.h
