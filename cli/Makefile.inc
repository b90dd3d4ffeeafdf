bin_PROGRAMS += mproof
mproof_SOURCES = cli/command.c cli/command.h cli/main.c
mproof_SOURCES += cli/completion.c cli/help.c cli/help.h cli/manual.c
mproof_SOURCES += cli/launcher.c cli/launcher.h cli/run.c
mproof_SOURCES += cli/roofs.c
mproof_LDADD = libviz.la libmerge.la libstore.la libroofs.la libcommon.la
mproof_SOURCES += cli/compare.c cli/input.c cli/input.h cli/merge.c
mproof_SOURCES += cli/export.c cli/report.c cli/output.c cli/output.h cli/runs.c cli/runs.h
