noinst_LTLIBRARIES += libmerge.la
libmerge_la_SOURCES = \
	merge/analysis.c merge/analysis.h \
	merge/arithmetic.c merge/arithmetic.h \
	merge/jobs.c merge/jobs.h \
	merge/devices.h \
	merge/results.h \
	merge/tree/choice.c merge/tree/functions.c merge/tree/joined.c merge/tree/joined.h \
	merge/tree/phases.c merge/tree/rows.c merge/tree/sampling.c merge/tree/sampling.h \
	merge/tree/peers.c merge/tree/steps.h \
	merge/workspace.c merge/workspace.h \
	merge/advice/builds.c \
	merge/advice/calls.c \
	merge/advice/devices.c \
	merge/advice/cores.c \
	merge/advice/findings.c \
	merge/advice/kernels.c \
	merge/advice/ranks.c \
	merge/advice/steps.h \
	merge/advice/time.c \
	merge/advice/warnings.c \
	merge/advice/warnings_roofs.c \
	merge/comparison/changes.h \
	merge/comparison/code.c \
	merge/comparison/compare.c merge/comparison/compare.h \
	merge/comparison/explain.c \
	merge/comparison/projection.c \
	merge/comparison/scaling.c \
	merge/comparison/steps.h \
	merge/comparison/target.c merge/comparison/target.h \
	merge/comparison/time_model.c merge/comparison/time_model.h \
	merge/comparison/verdict.c \
	merge/statistics/miss_curves.c merge/statistics/miss_curves.h \
	merge/statistics/reuse_shape.c merge/statistics/reuse_shape.h \
	merge/statistics/calls.c \
	merge/statistics/code.c \
	merge/statistics/dependence.c merge/statistics/dependence.h \
	merge/statistics/devices.c \
	merge/statistics/group.c merge/statistics/group.h \
	merge/statistics/job.c \
	merge/statistics/loop_gains.c merge/statistics/loop_gains.h \
	merge/statistics/names.c \
	merge/statistics/node_roofs.c merge/statistics/node_roofs.h \
	merge/statistics/pairs.c merge/statistics/pairs.h \
	merge/statistics/phases.c \
	merge/statistics/ranks.c \
	merge/statistics/roof_sections.c merge/statistics/roof_sections.h \
	merge/statistics/roofline.c merge/statistics/roofline.h \
	merge/statistics/selection.c merge/statistics/selection.h \
	merge/statistics/series.c \
	merge/statistics/slow_nodes.c \
	merge/statistics/steps.h \
	merge/statistics/time_split.c merge/statistics/time_split.h \
	merge/statistics/waits.c merge/statistics/waits.h
libmerge_la_LIBADD = -lm
