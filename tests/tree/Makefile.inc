TREE_TESTS = tests/tree/test_choice.py tests/tree/test_sampled_jobs.py
TESTS += $(TREE_TESTS)
EXTRA_DIST += $(TREE_TESTS) tests/tree/hazards.c tests/tree/old_loader.c \
	tests/tree/solver.c tests/tree/solver.py
