# The part of the Makefile that runs the tests and the benchmark, and gets what they need.

# Debian's own, which sees the modules that apt installs.
PYTHON ?= /usr/bin/python3
DEBIAN ?= build/debian-mipsel
DEBIAN64 := $(dir $(DEBIAN:/=))debian-mips64el
MALTA := $(dir $(DEBIAN:/=))debian-malta
export BUILD DEBIAN UNICORN

programs = $(addprefix $(BUILD)/,$(basename $(wildcard $(1))))
UNIT_TESTS := $(call programs,tests/unit/test_*.c)
TOOLS := $(call programs,tests/tools/*.c)
PLUGINS := $(addsuffix .so,$(call programs,tests/qemu/*.c))

need_module = $(call need,$(1),$(2),$(PYTHON) -c 'import $(1)')

.PHONY: cmocka qemu debian boot test-programs test sanitize coverage bench

-include $(UNIT_TESTS:=.d) $(TOOLS:=.d)

$(UNIT_TESTS:=.o): | cmocka
$(UNIT_TESTS): %: %.o $(BUILD)/libqsim.a
	$(LINK) -lcmocka

$(BUILD)/tests/tools/jailed: $(BUILD)/tests/fuzz/support/jail.o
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

test-programs: all $(UNIT_TESTS) $(TOOLS) $(PLUGINS) $(EXAMPLES)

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
		PYTEST_ADDOPTS=--ignore=tests/test_limits.py \
		$(MAKE) test BUILD=$(BUILD)/sanitize \
		CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"

# gcc counts before it optimises, but for early inlining, which would hide small functions. Atomic
# counters are slow, and qsim's threads seldom run the same code; gcovr skips a count that they spoil.
COVERAGE_FLAGS := -O2 -fno-early-inlining --coverage -fprofile-update=single
LEAST_COVERAGE := 85

coverage: $(BUILD)/tests/coverage_exit.o ## run the tests in build/coverage, and fail if under 85% of the lines ran
	$(call need,gcovr,gcovr)
	mkdir -p $(BUILD)/coverage && find $(BUILD)/coverage -name "*.gcda" -delete
	$(MAKE) test BUILD=$(BUILD)/coverage CC=gcc CFLAGS="$(COVERAGE_FLAGS)" \
		LDFLAGS="$< -Wl,--wrap=__gcov_exit"
	gcovr $(LAYERS:%=--filter %/) --sort-uncovered --fail-under-line $(LEAST_COVERAGE) \
		--gcov-ignore-parse-errors --txt - --html-details $(BUILD)/coverage/index.html $(BUILD)/coverage

bench: $(BUILD)/qsim $(PLUGINS) debian qemu cross-compiler ## measure against QEMU; try BENCH=--help
	$(call need,zstd,zstd)
	$(call need,/usr/bin/time,time)
	$(call need_module,selenium,python3-selenium)
	$(PYTHON) -m tests.bench $(BENCH)
