EXTRA_DIST += tests/bench/kills.py tests/bench/scale.py tests/bench/start_and_end.py
