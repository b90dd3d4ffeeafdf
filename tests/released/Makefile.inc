TESTS += tests/released/test_formats.py
EXTRA_DIST += tests/released
