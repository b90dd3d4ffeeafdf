PROJECT_TESTS = tests/project/test_examples.py tests/project/test_install.py \
	tests/project/test_scripts.py
TESTS += $(PROJECT_TESTS)
EXTRA_DIST += $(PROJECT_TESTS)
