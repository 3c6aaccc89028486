# The part of the Makefile that formats and checks the source.

ALL_C := $(call files,$(LAYERS) tests docs,*.[ch])
GUEST_C := $(call files,tests/guests tests/bench,*.c) $(wildcard docs/examples/*.c)
HOST_C := $(filter-out $(GUEST_C) %.h,$(ALL_C))
SCRIPTS := $(filter-out %.mk,$(wildcard .ci/* tests/*.sh shell/completions/*)) .debian/pack

.PHONY: format lint lint-format lint-scripts lint-layers lint-c typecheck

format: ## format the C, the JavaScript and the Python
	$(call need,clang-format,clang-format)
	$(call need,black,black)
	clang-format -i $(ALL_C) $(PAGE_SCRIPT)
	black -q tests

lint: lint-format lint-scripts lint-layers typecheck lint-c ## check format, layers, types and lint

lint-format:
	$(call need,clang-format,clang-format)
	$(call need,black,black)
	@clang-format --dry-run -Werror $(ALL_C) $(PAGE_SCRIPT)
	black -q --check --diff tests

# Lets a node that is not Debian's find the modules that apt installs.
DEBIAN_NODE := NODE_PATH=/usr/share/nodejs

lint-scripts:
	$(call need,shellcheck,shellcheck)
	$(call need,flake8,flake8)
	$(call need,eslint,eslint)
	shellcheck $(SCRIPTS)
	flake8 tests
	$(DEBIAN_NODE) eslint --format unix $(PAGE)

lint-layers:
	.ci/check-layers $(LAYERS)

typecheck: libraries cmocka ## the compiler's warnings as errors, mypy and tsc
	$(call need,mypy,mypy)
	$(call need,tsc,node-typescript)
	@$(CC) $(FLAGS) -Werror -fsyntax-only $(HOST_C)
	mypy
	tsc --project $(PAGE)

# One mark for each clean file, so that `make -j` shares the work and a second run repeats none.
tidy_marks = $(1:%=$(BUILD)/lint/%.ok)
TIDY_FLAGS = $(FLAGS)
# The paths that the analyzer follows in one function. Its own default takes six times as long.
TIDY_EFFORT ?= -Xclang -analyzer-config -Xclang max-nodes=40000
# Guests are built by gcc, and use its `noipa`.
$(call tidy_marks,$(GUEST_C)): TIDY_FLAGS = --target=mipsel-linux-gnu -D_GNU_SOURCE -Wall -Wextra \
	-Wno-unknown-attributes
# Clang cannot target Alpha, but another 64-bit machine can read its headers.
$(call tidy_marks,tests/guests/linux/alpha.c): TIDY_FLAGS = --target=aarch64-linux-gnu \
	-nostdlibinc -isystem /usr/alpha-linux-gnu/include -D_GNU_SOURCE -Wall -Wextra

lint-c: $(call tidy_marks,$(HOST_C) $(GUEST_C))

$(BUILD)/lint/%.ok: % $(filter %.h,$(ALL_C)) .clang-tidy | libraries cmocka cross-compiler
	$(call need,clang-tidy,clang-tidy)
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(TIDY_EFFORT) -fno-caret-diagnostics
	@touch $@
