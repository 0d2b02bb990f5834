# `make install` and `make deb`; docs/install.md describes them.

.PHONY: install uninstall deb

PREFIX ?= /usr/local
VERSION = $(shell sed -n 's/^.define [A-Z_]*VERSION "\(.*\)"/\1/p' src/base/version.h)

ROOT = $(DESTDIR)$(PREFIX)
UNIT_DIR ?= $(PREFIX)/lib/systemd/system

# $(call fill,TEMPLATE,DESTINATION)
fill = sed 's|@PREFIX@|$(PREFIX)|g; s|@VERSION@|$(VERSION)|g' $(1) | install -D -m 644 /dev/stdin "$(2)"

install: $(BUILD)/serac
	install -D $< "$(ROOT)/bin/serac"
	$(call fill,packaging/serac.1.in,$(ROOT)/share/man/man1/serac.1)
	$(call fill,packaging/serac.service.in,$(DESTDIR)$(UNIT_DIR)/serac.service)
	for file in README.md SECURITY.md conf/* docs/*.md docs/*.svg docs/*/*.md docs/*/*.png openapi/* docker/helm/serac/files/* docker/helm/serac/values.yaml; do \
		install -D -m 644 $$file "$(ROOT)/share/doc/serac/$$file" || exit; done

uninstall:
	rm -f "$(ROOT)/bin/serac" "$(ROOT)/share/man/man1/serac.1" "$(DESTDIR)$(UNIT_DIR)/serac.service"
	rm -rf "$(ROOT)/share/doc/serac"

deb:
	@scripts/install-packages deb
	@rm -rf $(BUILD)/deb
	@+$(SUBMAKE) --silent install DESTDIR=$(BUILD)/deb/debian/serac PREFIX=/usr UNIT_DIR=/lib/systemd/system
	@packaging/build-deb $(BUILD)/deb $(VERSION) $(abspath $(BUILD))
