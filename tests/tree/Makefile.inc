TREE_TESTS = tests/tree/test_choice.py tests/tree/test_sampled_jobs.py
TESTS += $(TREE_TESTS)
EXTRA_DIST += $(TREE_TESTS) tests/tree/solver.c tests/tree/solver.py
