# Every file here is distributed.
EXTRA_DIST += tests/bench
