.PHONY: test-oracle

test-oracle:
	@scripts/install-packages engines
	@+$(SUBMAKE) all $(BUILD)/tests/oracle/driver
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/oracle $(PYTEST_FLAGS)

$(BUILD)/tests/oracle/driver: tests/oracle/driver.c $(BUILD)/libserac.a
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -o $@ $< $(BUILD)/libserac.a $(LINK)
