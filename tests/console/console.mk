# The console, in Chromium: docs/testing.md.

.PHONY: test-console screenshots lint-console format-console

test-console:
	@scripts/install-minio
	@scripts/install-packages console
	@+$(SUBMAKE) all
	@$(call python,$(ALL_REQUIREMENTS)) -m pytest tests/console $(PYTEST_FLAGS)

screenshots:
	@scripts/install-minio
	@scripts/install-packages console engines
	@+$(SUBMAKE) all
	@export PYTHONPATH=tests && $(call python,$(ALL_REQUIREMENTS)) -m console.screenshots $(BUILD)/screenshots

CONSOLE_TOOLS = tools=$$(scripts/node-env tests/console/tools) && export PATH=$$tools/bin:$$tools/node_modules/.bin:$$PATH
PRETTIER = prettier --log-level=warn --print-width=120 'src/console/**/*.{js,ts,css,html}'

lint-console:
	@$(CONSOLE_TOOLS) && $(PRETTIER) --check && eslint --config $$tools/eslint.config.js src/console && tsc --project src/console

format-console:
	@$(CONSOLE_TOOLS) && $(PRETTIER) --write
