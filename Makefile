# `make` builds build/serac; `make run` and `make test` also install what they need.

BUILD ?= build
CFLAGS ?= -O2 -g

# Includes point down this list only.
LAYERS := cli api console maintenance catalog auth store storage iceberg http base
LIBRARIES := libmicrohttpd jansson libpq libcurl libcrypto zlib libzstd expat inih uuid cjose gnutls krb5 krb5-gssapi \
	libdeflate snappy libmurmurhash

SOURCES := $(wildcard $(LAYERS:%=src/%/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/src/cli/main.o
MIGRATIONS := $(sort $(wildcard sql/*.sql))
CONSOLE_FILES := $(sort $(wildcard $(addprefix src/console/,*.html *.css *.svg *.js pages/*.js)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

WARNINGS := -Wall -Wextra -Wno-missing-field-initializers -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes $(if $(CI),-Werror)
ifdef SANITIZE
MODE := -DSERAC_SANITIZE -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-ftrivial-auto-var-init=pattern
else
# _FORTIFY_SOURCE does nothing without optimisation. A packager's own level of either stands.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
MODE := -O2 $(FORTIFY) -fstack-protector-strong -fstack-clash-protection
endif
PREPROCESS = -std=gnu11 -D_GNU_SOURCE -Isrc -I$(BUILD) $(shell pkg-config --cflags $(LIBRARIES)) $(CPPFLAGS)
COMPILE = $(CC) $(PREPROCESS) $(WARNINGS) -fPIE $(MODE) $(CFLAGS) -pthread -MMD -MP
LINK = $(LDFLAGS) -pie -Wl,-z,relro,-z,now,-z,noexecstack $(shell pkg-config --libs $(LIBRARIES)) -lunistring -lm

.PHONY: all run clean
.DELETE_ON_ERROR:

all: $(BUILD)/serac

$(BUILD)/serac: $(MAIN) $(BUILD)/libserac.a
	$(CC) $(MODE) $(CFLAGS) -pthread -o $@ $^ $(LINK)

$(BUILD)/libserac.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

$(BUILD)/src/store/migrate.o: $(BUILD)/migrations.inc

$(BUILD)/migrations.inc: $(MIGRATIONS) sql scripts/embed-migrations
	@mkdir -p $(@D)
	@scripts/embed-migrations $(MIGRATIONS) >$@

$(BUILD)/src/console/files.o: $(BUILD)/console.inc

$(BUILD)/console.inc: $(CONSOLE_FILES) src/console src/console/pages scripts/embed-console
	@mkdir -p $(@D)
	@scripts/embed-console $(CONSOLE_FILES) >$@

$(BUILD)/tests/unit/test_%: tests/unit/test_%.c $(BUILD)/libserac.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -o $@ $< $(BUILD)/libserac.a $(LINK) $(shell pkg-config --libs check)

run:
	@scripts/install-packages run
	@$(MAKE) --no-print-directory -j$(shell nproc) all
	$(BUILD)/serac dev

clean:
	rm -rf $(BUILD)

include packaging/packaging.mk tests/tests.mk $(wildcard tests/*/*.mk)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
