noinst_LTLIBRARIES += libviz.la
libviz_la_SOURCES = \
	viz_export/export.c viz_export/export.h \
	viz_export/jobs.h viz_export/data/jobs.c viz_export/text/print_jobs.c \
	viz_export/devices.c viz_export/devices.h \
	viz_export/summary.c viz_export/summary.h viz_export/summary_time.c \
	viz_export/charts/bars.c \
	viz_export/charts/charts.h \
	viz_export/charts/curves.c viz_export/charts/curves.h \
	viz_export/charts/miss_curves.c viz_export/charts/scaling.c \
	viz_export/charts/efficiency.c \
	viz_export/charts/heatmap.c \
	viz_export/charts/marks.c viz_export/charts/marks.h \
	viz_export/charts/matrix.c \
	viz_export/charts/roofline.c \
	viz_export/charts/series.c \
	viz_export/data/csv.c \
	viz_export/data/excerpt.c viz_export/data/excerpt.h viz_export/data/paper.c \
	viz_export/data/formats.h \
	viz_export/data/folded.c \
	viz_export/data/gnuplot.c \
	viz_export/data/json.c \
	viz_export/data/fields.c viz_export/data/fields.h \
	viz_export/data/flat_rows.c viz_export/data/flat_rows.h \
	viz_export/data/tables.c viz_export/data/tables.h \
	viz_export/data/trace.c \
	viz_export/draw/axes.c viz_export/draw/axes.h \
	viz_export/draw/canvas.h \
	viz_export/draw/labels.c viz_export/draw/labels.h \
	viz_export/draw/markup.c viz_export/draw/markup.h \
	viz_export/draw/palette.c viz_export/draw/palette.h \
	viz_export/draw/svg.c \
	viz_export/page/answers.c \
	viz_export/page/balance.c \
	viz_export/page/call_tree.c \
	viz_export/page/comparison.c \
	viz_export/page/data.c \
	viz_export/page/findings.c \
	viz_export/page/hot_spots.c \
	viz_export/page/mpi.c \
	viz_export/page/page.c \
	viz_export/page/roofline.c \
	viz_export/page/sections.h \
	viz_export/page/source.c \
	viz_export/page/table.c viz_export/page/table.h \
	viz_export/scene/dots.c \
	viz_export/scene/order.c viz_export/scene/order.h \
	viz_export/scene/scene.c viz_export/scene/scene.h \
	viz_export/text/print.c viz_export/text/print.h \
	viz_export/text/print_comparison.c \
	viz_export/text/print_dependences.c \
	viz_export/text/print_devices.c \
	viz_export/text/print_split.c \
	viz_export/text/print_summary.c \
	viz_export/text/print_tree.c \
	viz_export/text/print_tables.c \
	viz_export/text/terminal.c
libviz_la_LIBADD = $(JANSSON_LIBS) $(CAIRO_LIBS) -lm

if HAVE_CAIRO
libviz_la_SOURCES += viz_export/draw/cairo.c
endif

# The page's style and script are compiled in, as lists of bytes, so that the install can be moved.
PAGE_JS = \
	viz_export/page/script/dom.js \
	viz_export/page/script/details.js \
	viz_export/page/script/tables.js \
	viz_export/page/script/labels.js \
	viz_export/page/script/roofs.js \
	viz_export/page/script/roofline.js \
	viz_export/page/script/chart.js \
	viz_export/page/script/controls.js
PAGE_BYTES = viz_export/page/style.bytes viz_export/page/script.bytes
LIST_BYTES = $(MKDIR_P) $(@D) && od -An -v -tu1 $^ >$@.tmp && sed 's/[0-9][0-9]*/&,/g' $@.tmp >$@ && rm $@.tmp

viz_export/page/style.bytes: viz_export/page/style.css
	$(AM_V_GEN)$(LIST_BYTES)
viz_export/page/script.bytes: $(PAGE_JS)
	$(AM_V_GEN)$(LIST_BYTES)

BUILT_SOURCES += $(PAGE_BYTES)
CLEANFILES += $(PAGE_BYTES)
EXTRA_DIST += viz_export/page/style.css $(PAGE_JS)
