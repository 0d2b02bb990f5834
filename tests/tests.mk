# Tests, linters and benchmarks. Each target installs what it needs; docs/testing.md describes them.

.PHONY: test test-pooled test-operations test-sanitize test-engines test-stores test-deploy test-long test-programs run-unit-tests lint tidy bench

SUBMAKE = $(MAKE) --no-print-directory -j$(shell nproc)
# These tests mostly wait, so there are more workers than cores.
IN_PARALLEL = --numprocesses=$(shell echo $$((2 * $$(nproc)))) --maxprocesses=8 --dist=loadfile
TEST_REQUIREMENTS := tests/requirements.txt
# One environment for the other suites, which would each install most of it.
ALL_REQUIREMENTS := $(TEST_REQUIREMENTS) $(sort $(wildcard tests/*/requirements*.txt))

# $(call python,REQUIREMENTS) starts a command that runs Python with those packages, against this build.
python = venv=$$(scripts/python-env $(1)) && SERAC_BIN=$(abspath $(BUILD)/serac) $$venv/bin/python

test-programs: all $(UNIT_TESTS)

run-unit-tests: test-programs
	@status=0; for program in $(UNIT_TESTS); do $$program || status=1; done; exit $$status

test:
	@scripts/install-packages test
	@+$(SUBMAKE) run-unit-tests
	@$(call python,$(TEST_REQUIREMENTS)) -m pytest $(IN_PARALLEL) tests/api tests/faults $(PYTEST_FLAGS)

test-sanitize:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize SANITIZE=address,undefined CFLAGS="-O1 -g"

test-engines:
	@scripts/install-minio
	@scripts/install-packages engines
	@+$(SUBMAKE) test-programs
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/engines $(PYTEST_FLAGS)

test-stores:
	@scripts/install-minio
	@scripts/install-packages stores
	@+$(SUBMAKE) test-programs
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/stores $(PYTEST_FLAGS)

test-operations:
	@scripts/install-minio
	@scripts/install-packages operations
	@+$(SUBMAKE) all
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/operations $(PYTEST_FLAGS)

# Under root, PostgreSQL runs as nobody, who cannot read root's home.
READABLE_CACHE = $(if $(filter 0,$(shell id -u)),SERAC_CACHE=/var/cache/serac-tests)

# The sanitizers' run, on the newest PostgreSQL and through PgBouncer, so that CI makes one more pass and not three.
test-pooled:
	@scripts/install-packages operations
	@newest=$$($(READABLE_CACHE) scripts/conda-env postgresql=18.6) && \
		SERAC_TEST_POSTGRES=$$newest SERAC_TEST_POOLER=1 $(MAKE) --no-print-directory test-sanitize \
		PYTEST_FLAGS="$(if $(SERAC_LONG),,--cases=2) $(PYTEST_FLAGS)"

test-deploy:
	@scripts/install-minio
	@scripts/install-packages deploy
	@+$(SUBMAKE) all
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/deploy $(PYTEST_FLAGS)

test-long:
	@SERAC_LONG=1 $(MAKE) --no-print-directory -j1 test test-pooled test-operations test-engines test-stores test-deploy test-console \
		test-histories test-histories-sanitize test-overload test-races test-oracle test-fuzz coverage lint

# The maintenance group's peer is Spark, and the console's needs a browser.
BENCH_IN_BROWSER = $(shell echo '$(ONLY)' | grep -io console)
BENCH_NEEDS_ALL = $(BENCH_IN_BROWSER)$(if $(NO_PEERS),,$(if $(ONLY),$(shell echo '$(ONLY)' | grep -i maintenance),$(SMOKE)))
BENCH_REQUIREMENTS = $(if $(BENCH_NEEDS_ALL),$(ALL_REQUIREMENTS),$(TEST_REQUIREMENTS))

bench:
	@scripts/install-minio
	@scripts/install-packages bench $(if $(BENCH_IN_BROWSER),console)
	@+$(SUBMAKE) all $(BUILD)/tests/bench/fixed_bytes
	@export PYTHONPATH=tests && $(call python,$(BENCH_REQUIREMENTS)) -m bench $(ONLY) \
		$(if $(SMOKE),--smoke) $(if $(NO_PEERS),--no-peers) $(if $(DURATION),--duration=$(DURATION))

$(BUILD)/tests/bench/fixed_bytes: tests/bench/fixed_bytes.c
	@mkdir -p $(@D)
	@$(COMPILE) -o $@ $< $(shell pkg-config --libs libmicrohttpd)

C_FILES = $(shell find src tests -name '*.[ch]')
SHELL_FILES = .ci/run docker/collect-runtime docker/compactor/run packaging/build-deb $(wildcard packaging/deb/p*) $(filter-out %.txt,$(wildcard scripts/*))

lint:
	@scripts/install-packages lint
	@scripts/check-layers $(LAYERS)
	@scripts/check-banned
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck --shell=bash --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)
	@venv=$$(scripts/python-env scripts/requirements-lint.txt) && \
		$$venv/bin/ruff check --quiet && $$venv/bin/ruff format --quiet --diff && \
		spark=$$(scripts/python-env $(ALL_REQUIREMENTS)) && \
		$$venv/bin/mypy --python-executable=$$spark/bin/python --cache-dir=$(BUILD)/mypy --strict docker/compactor
	@project=$$(scripts/node-env tests/engines/oidc) && cd $$project && bin/node node_modules/.bin/eslint
	@+$(SUBMAKE) --keep-going --output-sync lint-histories lint-console tidy

# The analyser's deep search takes ten times as long.
ANALYSIS = $(if $(SERAC_LONG),deep,shallow)

tidy: $(patsubst %.c,$(BUILD)/%.$(ANALYSIS)-tidy,$(filter %.c,$(C_FILES)))

# The filter drops clang-tidy's count of the warnings that it hid in system headers.
$(BUILD)/%.$(ANALYSIS)-tidy: %.c .clang-tidy $(filter %.h,$(C_FILES)) $(BUILD)/migrations.inc $(BUILD)/console.inc
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(PREPROCESS) -Xclang -analyzer-config -Xclang mode=$(ANALYSIS) >$@ 2>&1 || \
		{ grep -v ' generated\.$$' $@; exit 1; }
