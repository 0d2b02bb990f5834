# Overload, data races and coverage; docs/promises/overload.md describes them.

.PHONY: test-overload test-races run-racing-tests coverage

test-overload:
	@scripts/install-packages test
	@+$(SUBMAKE) all
	@$(call python,$(TEST_REQUIREMENTS)) -m pytest tests/overload $(PYTEST_FLAGS)

# The short form spends longer compiling than running.
RACES = BUILD=$(BUILD)/races$(if $(SERAC_LONG),-long) SANITIZE=thread CFLAGS="$(if $(SERAC_LONG),-O1,-O0) -g1"
RACING_TESTS := tests/overload/test_load.py \
	tests/faults/test_shared_lookups.py::test_a_request_never_joins_a_query_that_was_sent_before_it \
	tests/api/test_writers.py::test_commits_that_do_not_conflict_all_land_and_are_seen_at_once \
	tests/api/test_issuer_keys.py::test_keys_are_fetched_once_and_only_when_needed \
	tests/overload/test_connections.py::test_idle_connections_to_the_health_port

test-races:
	@scripts/install-packages test
ifdef SERAC_LONG
	@SERAC_LONG= $(MAKE) --no-print-directory -j1 test test-overload $(RACES)
else
	@+$(SUBMAKE) all $(RACES)
	@$(MAKE) --no-print-directory run-racing-tests $(RACES)
endif

run-racing-tests:
	@$(call python,$(TEST_REQUIREMENTS)) -m pytest $(RACING_TESTS) $(PYTEST_FLAGS)

# Unoptimised, so that each line counts as written.
COVERED = BUILD=$(BUILD)/coverage CFLAGS="-O0 --coverage -fprofile-update=atomic"
COVERED_SUITES ?= test test-overload

coverage:
	@scripts/install-packages coverage
	@mkdir -p $(BUILD)/coverage/report && find $(BUILD)/coverage -name '*.gcda' -delete
	@SERAC_LONG= $(MAKE) --no-print-directory -j1 $(COVERED_SUITES) $(COVERED)
	@gcovr --root . --filter src/ --txt --html-details $(BUILD)/coverage/report/index.html \
		--fail-under-line 90 $(BUILD)/coverage
