# One non-recursive build. Each folder lists its own files in a Makefile.inc.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/include $(MPI_CFLAGS) \
	$(PAPI_CFLAGS) $(HDF5_CFLAGS) $(ZLIB_CFLAGS) $(HWLOC_CFLAGS) $(DW_CFLAGS) $(JANSSON_CFLAGS) \
	$(ZYDIS_CFLAGS) $(CAIRO_CFLAGS) $(CMOCKA_CFLAGS) $(IBERTY_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden $(WERROR)

lib_LTLIBRARIES = libmproof.la
libmproof_la_SOURCES =
libmproof_la_LIBADD = libcommon.la
libmproof_la_LDFLAGS = -avoid-version -Wl,-z,now -Wl,-z,nodelete -Wl,-z,defs -Wl,--exclude-libs,libZydis.a \
	-Wl,--version-script=$(srcdir)/wrapper/engine/hidden.map

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
include_HEADERS =
dist_pkgdata_DATA =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs scripts

include common/Makefile.inc
include roofs/Makefile.inc
include profile/Makefile.inc
include merge/Makefile.inc
include viz_export/Makefile.inc
include cli/Makefile.inc
include cli/help.inc
include pmpi/Makefile.inc
include wrapper/Makefile.inc
include wrapper/process/Makefile.inc
include wrapper/devices/Makefile.inc
include wrapper/hooks/Makefile.inc
include wrapper/markers/Makefile.inc
include wrapper/sampler/Makefile.inc
include wrapper/engine/Makefile.inc
include agent/Makefile.inc
include counters/Makefile.inc
include examples/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
