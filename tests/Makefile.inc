# Unit tests are cmocka programs that compile the sources they test under the sanitizers.
# Everything else is a pytest file that drives an installed copy, as a user would.
UNIT_CFLAGS = $(AM_CFLAGS) -DMPROOF_UNIT_TEST -fsanitize=address,undefined -fno-sanitize-recover=all
STAGE = $(abs_top_builddir)/stage

TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(srcdir)/tests/run-pytest
AM_TESTS_ENVIRONMENT = export PYTHON='$(PYTHON)' TEST_PREFIX='$(STAGE)' \
	TEST_BUILD='$(abs_top_builddir)';
EXTRA_DIST += tests/conftest.py tests/cpu_time.h tests/harness.py tests/run-pytest

# Through DESTDIR, since folders such as --libdir need not follow the prefix.
check_DATA = stage
.PHONY: stage
stage: all
	$(AM_V_GEN)$(MAKE) -s install DESTDIR='$(STAGE).new' >stage.log 2>&1 || { cat stage.log; false; }
	$(AM_V_at)rm -rf '$(STAGE)' && mv '$(STAGE).new$(prefix)' '$(STAGE)' && rm -rf '$(STAGE).new'
	$(AM_V_at)test -d stage/lib || ln -s "$$(realpath -sm --relative-to='$(prefix)' '$(libdir)')" stage/lib

# Each executable file in tests/bench is a benchmark. `make bench BENCH=name` runs just one.
BENCH = *
.PHONY: bench
bench: stage
	@! grep -q 'define MPROOF_ASSERTIONS' config.h || \
	    echo "This build checks assertions. For figures to publish, configure it without them."
	@$(AM_TESTS_ENVIRONMENT) export PYTHONPATH='$(abs_top_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1; \
	status=0; \
	for script in '$(abs_top_srcdir)'/tests/bench/$(BENCH)*; do \
	    test -f "$$script" && test -x "$$script" || continue; \
	    echo "== $${script##*/}"; \
	    case $$script in *.py) '$(PYTHON)' "$$script" ;; *) "$$script" ;; esac || status=1; \
	done; \
	exit $$status

clean-local:
	rm -rf '$(STAGE)' stage.log test-programs test-cache

include tests/common/Makefile.inc
include tests/roofs/Makefile.inc
include tests/merge/Makefile.inc
include tests/viz/Makefile.inc
include tests/mpi/Makefile.inc
include tests/tree/Makefile.inc
include tests/markers/Makefile.inc
include tests/devices/Makefile.inc
include tests/agent/Makefile.inc
include tests/released/Makefile.inc
include tests/engine/Makefile.inc
include tests/bursts/Makefile.inc
include tests/papi/Makefile.inc
include tests/project/Makefile.inc
include tests/bench/Makefile.inc
