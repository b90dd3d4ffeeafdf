EXTRA_DIST += tests/bench/kills.py tests/bench/scale.py tests/bench/start_and_end.py
EXTRA_DIST += tests/bench/call_cost.c tests/bench/call_cost.f90 tests/bench/call_cost.py \
	tests/bench/phase_cost.c tests/bench/phase_cost.py
