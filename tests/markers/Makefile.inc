TESTS += tests/markers/test_markers.py
EXTRA_DIST += tests/markers/test_markers.py tests/markers/doubles.c tests/markers/kokkos.cpp \
	tests/markers/marked.c tests/markers/marked.h tests/markers/probe.c tests/markers/stages.py \
	tests/markers/tool.c
