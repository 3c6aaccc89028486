# `make help` lists the targets, and docs/development.md says more.

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g
# Debian's own, which sees the modules that apt installs.
PYTHON ?= /usr/bin/python3
DEBIAN ?= build/debian-mipsel
DEBIAN64 := $(dir $(DEBIAN:/=))debian-mips64el
MALTA := $(dir $(DEBIAN:/=))debian-malta
GUEST_CC := mipsel-linux-gnu-gcc
export BUILD DEBIAN

# From the top down: a folder includes only from itself and those after it.
LAYERS := shell traces profiler sim isa
PACKAGES := unicorn libelf libdw libedit libzstd zlib jansson

# WERROR is empty for users, since a newer compiler may warn of more.
FLAGS := -std=c11 -D_GNU_SOURCE -I. -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) \
	-idirafter traces/library \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -liberty -pthread -lm -ldl

files = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
programs = $(addprefix $(BUILD)/,$(basename $(wildcard $(1))))

SOURCES := $(call files,$(LAYERS),*.c)
PAGE := profiler/report/html/page
PAGE_STYLE := $(call files,$(PAGE),*.css)
PAGE_SCRIPT := $(call files,$(PAGE),*.js)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/$(PAGE).o
SONAME := libqsim.so.1
LIBRARY := $(BUILD)/$(SONAME)
VERSION = $(shell sed -n 's/.*define QSIM_VERSION //p' shell/help.c)
UNIT_TESTS := $(call programs,tests/unit/test_*.c)
TOOLS := $(call programs,tests/tools/*.c)
PLUGINS := $(addsuffix .so,$(call programs,tests/qemu/*.c))
EXAMPLES := $(patsubst docs/%,$(BUILD)/%,$(basename $(wildcard docs/examples/*.[csS])))

ALL_C := $(call files,$(LAYERS) tests docs,*.[ch])
GUEST_C := $(call files,tests/guests tests/bench,*.c) $(wildcard docs/examples/*.c)
HOST_C := $(filter-out $(GUEST_C) %.h,$(ALL_C))
SCRIPTS := $(wildcard .ci/* tests/*.sh)

# $(call need,WHAT,DEBIAN PACKAGE,TEST); without a test, WHAT is a command.
need = @$(or $(3),command -v $(1)) >/dev/null 2>&1 || \
	{ echo "$(1) is missing: apt-get install $(2), or run .ci/setup" >&2; exit 1; }
need_library = $(call need,$(1),$(2),pkg-config --exists $(1))
need_module = $(call need,$(1),$(2),$(PYTHON) -c 'import $(1)')

.DELETE_ON_ERROR:
.PHONY: all boot help install examples clean libraries cmocka cross-compiler qemu debian test-programs \
	test sanitize coverage bench format lint lint-format lint-scripts lint-layers lint-c typecheck

all: $(BUILD)/qsim ## build build/qsim (the default)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

install: $(BUILD)/qsim $(LIBRARY) ## install qsim and libqsim under DESTDIR and PREFIX (default /usr/local)
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/qsim"
	install -D -m 644 traces/library/qsim.h "$(DESTDIR)$(PREFIX)/include/qsim.h"
	install -D -m 755 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libqsim.so"
	{ printf 'prefix=%s\nlibdir=%s\nversion=%s\n' "$(PREFIX)" "$(LIBDIR)" $(VERSION); \
		cat traces/library/qsim.pc.in; } | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/qsim.pc"

examples: $(EXAMPLES) ## build docs/examples into build/examples

clean: ## remove the build folder
	rm -rf $(BUILD)

# Building.

# Unicorn finds the functions that the engine takes over by name. Nothing of ours calls them, so
# every object is linked in, and its symbols are exported.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ -Wl,--whole-archive $^ -Wl,--no-whole-archive \
	$(LIBS)

$(BUILD)/qsim: $(BUILD)/shell/main.o $(BUILD)/libqsim.a
	$(LINK)

$(BUILD)/libqsim.a: $(filter-out $(BUILD)/shell/main.o,$(OBJECTS))
	@rm -f $@
	$(AR) qcs $@ $^

# The public library keeps only the functions that its own can reach, so the link fails if one of
# those comes to need Unicorn or libedit.
SHAREABLE := -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections
$(LIBRARY): $(BUILD)/traces/library/library.o $(BUILD)/libqsim.a traces/library/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter-out %.map,$^) \
		-Wl,-soname,$(SONAME),--version-script,$(filter %.map,$^) \
		-Wl,--gc-sections,--as-needed,--no-undefined $(filter-out -lunicorn -ledit,$(LIBS))

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(SHAREABLE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# $(call embed,NAME,FILES) prints C for a string that holds the files, one after another.
embed = echo 'const unsigned char $(1)[] = {'; od -An -v -tu1 $(2) | sed 's/[0-9]\{1,\}/&,/g'; echo '0};'

$(BUILD)/$(PAGE).o: $(PAGE_STYLE) $(PAGE_SCRIPT) $(PAGE)
	@mkdir -p $(@D)
	@{ $(call embed,html_style,$(PAGE_STYLE)); $(call embed,html_script,$(PAGE_SCRIPT)); } >$(@:.o=.c)
	$(CC) $(SHAREABLE) $(CFLAGS) -c -o $@ $(@:.o=.c)

$(BUILD)/examples/%: docs/examples/%.c | cross-compiler
	@mkdir -p $(@D)
	$(GUEST_CC) -O2 -g -o $@ $<

$(BUILD)/examples/%: docs/examples/%.s | cross-compiler
	@mkdir -p $(@D)
	$(GUEST_CC) -g -nostdlib -static -fno-pic -mno-abicalls -o $@ $<

$(BUILD)/examples/%: docs/examples/%.S | cross-compiler
	@mkdir -p $(@D)
	$(GUEST_CC) -g -nostdlib -static -fno-pic -mno-abicalls -o $@ $< \
		-Wl,-Ttext-segment=0x80100000

libraries:
	$(call need,$(firstword $(CC)),gcc)
	$(call need,pkg-config,pkg-config)
	$(call need_library,unicorn,libunicorn-dev)
	$(call need_library,libelf,libelf-dev)
	$(call need_library,libdw,libdw-dev)
	$(call need,libiberty,libiberty-dev,$(CC) -print-file-name=libiberty.a | grep /)
	$(call need_library,libedit,libedit-dev)
	$(call need_library,libzstd,libzstd-dev)
	$(call need_library,zlib,zlib1g-dev)
	$(call need_library,jansson,libjansson-dev)

cross-compiler:
	$(call need,$(GUEST_CC),gcc-mipsel-linux-gnu libc6-dev-mipsel-cross)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(TOOLS:=.d)

# Testing.

$(UNIT_TESTS:=.o): | cmocka
$(UNIT_TESTS): %: %.o $(BUILD)/libqsim.a
	$(LINK) -lcmocka

$(TOOLS): %: %.o $(BUILD)/libqsim.a
	$(LINK)

# These run inside QEMU, so they never take a mode's CFLAGS.
$(PLUGINS): $(BUILD)/%.so: %.c tests/qemu/plugin.h
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O2 -fPIC -shared -o $@ $<

cmocka:
	$(call need_library,cmocka,libcmocka-dev)

qemu:
	$(call need,qemu-mipsel,qemu-user)
	$(call need,qemu-system-mipsel,qemu-system-mips)

$(DEBIAN):
	tests/fetch-debian.sh $@

$(DEBIAN64):
	tests/fetch-debian.sh $@ mips64el

debian: | $(DEBIAN) $(DEBIAN64) $(MALTA) ## download Debian's MIPS programs and Malta kernel

$(MALTA):
	$(call need,cpio,cpio)
	tests/fetch-malta.sh $@

boot: $(BUILD)/qsim | $(MALTA) ## download Debian's kernel and busybox, and boot them on the board
	$< run --machine malta --initrd $(MALTA)/initrd.cpio --append console=ttyS0 $(BOOT) \
		$(MALTA)/vmlinuz

test-programs: $(BUILD)/qsim $(LIBRARY) $(UNIT_TESTS) $(TOOLS) $(PLUGINS) $(EXAMPLES)

test: test-programs debian qemu ## run all tests, or some: TESTS="tests/test_x.py -k NAME"
	$(call need,mips-linux-gnu-gcc,gcc-mips-linux-gnu libc6-dev-mips-cross)
	$(call need,mips64el-linux-gnuabi64-gcc,gcc-mips64el-linux-gnuabi64 libc6-dev-mips64el-cross)
	$(call need,alpha-linux-gnu-gcc,gcc-alpha-linux-gnu libc6.1-dev-alpha-cross)
	$(call need,mips64-linux-gnuabi64-gcc,gcc-mips64-linux-gnuabi64 libc6-dev-mips64-cross)
	$(call need_module,pytest,python3-pytest)
	$(call need_module,xdist,python3-pytest-xdist)
	$(PYTHON) -m pytest -n auto $(or $(TESTS),tests)

sanitize: ## run the tests under ASan and UBSan, in build/sanitize
	LSAN_OPTIONS=suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0 \
		$(MAKE) test BUILD=$(BUILD)/sanitize \
		CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"

coverage: ## run the tests and report line coverage, in build/coverage
	$(call need,gcovr,gcovr)
	mkdir -p $(BUILD)/coverage && find $(BUILD)/coverage -name "*.gcda" -delete
	$(MAKE) test BUILD=$(BUILD)/coverage CFLAGS="-O0 -g --coverage -fprofile-update=atomic"
	gcovr $(LAYERS:%=--filter %/) --txt - --html-details $(BUILD)/coverage/index.html \
		$(BUILD)/coverage

bench: $(BUILD)/qsim $(PLUGINS) debian qemu cross-compiler ## measure against QEMU; try BENCH=--help
	$(call need,zstd,zstd)
	$(call need,/usr/bin/time,time)
	$(call need_module,selenium,python3-selenium)
	$(PYTHON) -m tests.bench $(BENCH)

# Checking.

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
