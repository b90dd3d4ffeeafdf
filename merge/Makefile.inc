noinst_LTLIBRARIES += libmerge.la
libmerge_la_SOURCES = \
	merge/advice.c merge/advice.h merge/advice_calls.c \
	merge/advice_kernels.c merge/advice_ranks.c \
	merge/analysis.c merge/analysis.h \
	merge/balance.c \
	merge/calls.c \
	merge/code.c \
	merge/columns.c merge/columns.h \
	merge/compare.c merge/compare.h merge/compare_steps.h \
	merge/explain.c \
	merge/group.c merge/group.h \
	merge/job.c \
	merge/json.c merge/json.h \
	merge/machine.c merge/machine.h \
	merge/phases.c \
	merge/print.c merge/print.h merge/print_comparison.c merge/print_summary.c merge/print_tables.c \
	merge/projection.c \
	merge/ranks.c \
	merge/roofline.c merge/roofline.h \
	merge/selection.c \
	merge/series.c \
	merge/slow_nodes.c \
	merge/statistics.c merge/statistics.h \
	merge/steps.h \
	merge/tables.c merge/tables.h \
	merge/warnings.c \
	merge/warnings_roofs.c \
	merge/workspace.c merge/workspace.h
libmerge_la_LIBADD = -lm
