# Histories through faults; docs/promises.md describes them.

.PHONY: test-histories test-histories-sanitize test-faulty-cluster test-mutants test-soak
.PHONY: histories-programs lint-histories

CHECKER := $(BUILD)/tests/histories/checker
HISTORIES = export SERAC_CHECKER=$(abspath $(CHECKER)) && $(call python,$(TEST_REQUIREMENTS)) -m pytest -rP $(PYTEST_FLAGS)

# Unoptimised like fake-gcs-server, with which it then shares its build of Go's library.
$(CHECKER): $(wildcard tests/histories/checker/*)
	@CGO_ENABLED=0 scripts/go build -C tests/histories/checker -gcflags='all=-N -l -dwarf=false' -o $(abspath $@)

histories-programs:
	@scripts/install-minio
	@scripts/install-packages test
	@+$(SUBMAKE) all $(CHECKER)

test-histories: histories-programs
	@$(HISTORIES) tests/histories

# The builds are those of test-sanitize and test-races. Mutants and memory mean nothing under a sanitizer.
test-histories-sanitize: $(CHECKER)
	@$(MAKE) --no-print-directory test-faulty-cluster CHECKER=$(CHECKER) \
		BUILD=$(BUILD)/sanitize SANITIZE=address,undefined CFLAGS="-O1 -g"
	@$(MAKE) --no-print-directory test-faulty-cluster CHECKER=$(CHECKER) $(RACES)

test-faulty-cluster: histories-programs
	@export SERAC_COMMITS=$(if $(SERAC_LONG),4000,800) && $(HISTORIES) tests/histories/test_histories.py

test-mutants: histories-programs
	@$(HISTORIES) tests/histories/test_mutants.py

test-soak: histories-programs
	@$(HISTORIES) tests/histories/test_soak.py

lint-histories:
	@! $$(scripts/go env GOROOT)/bin/gofmt -l tests/histories/checker | grep .
	@CGO_ENABLED=0 scripts/go vet -C tests/histories/checker
