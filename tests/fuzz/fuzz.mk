# Fuzzing: docs/promises/fuzzing.md.

.PHONY: test-fuzz fuzzer

FUZZ_BUILD = $(BUILD)/fuzz$(if $(SERAC_LONG),-long)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/%.o)
STAND_INS = $(shell sed -n 's/^STAND_IN(\(.*\));$$/\1/p' $(FUZZ_SOURCES))

test-fuzz:
	@scripts/install-packages fuzz
	@+$(SUBMAKE) test-programs fuzzer
	@export SERAC_FUZZER=$(abspath $(FUZZ_BUILD)/fuzzer) && $(call python,$(ALL_REQUIREMENTS)) -m pytest \
		--numprocesses=$(if $(SERAC_LONG),auto,0) tests/fuzz $(PYTEST_FLAGS)

# The short form spends longer compiling than running.
fuzzer:
	@+$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address,undefined,fuzzer-no-link \
		CFLAGS="$(if $(SERAC_LONG),-O1,-O0) -gline-tables-only" $(FUZZ_BUILD)/fuzzer

# Only Serac's own code guides the search.
$(FUZZ_OBJECTS): MODE += -fno-sanitize=fuzzer-no-link

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(BUILD)/libserac.a
	@$(CC) $(MODE) -fsanitize=fuzzer -pthread -o $@ $^ $(LINK) $(STAND_INS:%=-Wl,--wrap=%)

-include $(FUZZ_OBJECTS:.o=.d)
