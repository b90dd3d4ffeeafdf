TESTS += tests/released/test_formats.py
EXTRA_DIST += tests/released/test_formats.py tests/released/version1.h5 tests/released/version1.json \
	tests/released/version2.h5
