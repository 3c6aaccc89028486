# Builds and installs qsim. `make help` lists the targets, and docs/development.md says more.

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
CFLAGS ?= -O2 -g
GUEST_CC := mipsel-linux-gnu-gcc

# Only some shells expand the ~ in PREFIX=~/.local.
override PREFIX := $(PREFIX:~/%=$(HOME)/%)
override UNICORN := $(UNICORN:~/%=$(HOME)/%)

# From the top down: a folder includes only from itself and those after it.
LAYERS := shell traces profiler sim isa
PACKAGES := unicorn libelf libdw libedit libzstd zlib jansson

# UNICORN=PREFIX takes Unicorn from there, now and at run time, and the rest from the system.
ifneq ($(UNICORN),)
PACKAGES := $(filter-out unicorn,$(PACKAGES))
UNICORN_FLAGS := -isystem $(UNICORN)/include
UNICORN_LIBS := $(UNICORN)/lib/libunicorn.so -Wl,-rpath,$(abspath $(UNICORN)/lib)
endif

# WERROR is empty for users, since a newer compiler may warn of more.
FLAGS := -std=c11 -D_GNU_SOURCE -I. -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) \
	-idirafter traces/library $(UNICORN_FLAGS) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -liberty -pthread -lm -ldl

files = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))

SOURCES := $(call files,$(LAYERS),*.c)
PAGE := profiler/report/html/page
PAGE_STYLE := $(call files,$(PAGE),*.css)
PAGE_SCRIPT := $(call files,$(PAGE),*.js)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/$(PAGE).o
SONAME := libqsim.so.1
LIBRARY := $(BUILD)/$(SONAME)
VERSION = $(shell sed -n 's/.*define QSIM_VERSION //p' shell/help.c)
EXAMPLES := $(patsubst docs/%,$(BUILD)/%,$(basename $(wildcard docs/examples/*.[csS])))

# $(call need,WHAT,DEBIAN PACKAGE,TEST); without a test, WHAT is a command.
need = @$(or $(3),command -v $(1)) >/dev/null 2>&1 || \
	{ echo "$(1) is missing: apt-get install $(2), or run .ci/setup" >&2; exit 1; }
need_library = $(call need,$(1),$(2),pkg-config --exists $(1))

.DELETE_ON_ERROR:
.PHONY: all help install uninstall deb examples clean libraries cross-compiler

all: $(BUILD)/qsim $(BUILD)/qsim.1 $(LIBRARY) ## build qsim, its man page and library (the default)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 15

examples: $(EXAMPLES) ## build docs/examples into build/examples

clean: ## remove the build folder
	rm -rf $(BUILD)

# Installing.

PROGRAM := $(BUILD)/qsim
DEB := $(BUILD)
MANUAL = $(patsubst docs/%,%,$(wildcard docs/*.md docs/*.png) $(call files,docs/examples,*.[csS]))
MAN_PAGE := share/man/man1/qsim.1
BASH_COMPLETION := share/bash-completion/completions/qsim
DOCS = "$(DESTDIR)$(PREFIX)/share/doc/qsim"

install: $(PROGRAM) $(BUILD)/qsim.1 $(LIBRARY) ## install under DESTDIR and PREFIX (default /usr/local)
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/qsim"
	install -D -m 644 $(BUILD)/qsim.1 "$(DESTDIR)$(PREFIX)/$(MAN_PAGE)"
	install -D -m 644 shell/completions/qsim.bash "$(DESTDIR)$(PREFIX)/$(BASH_COMPLETION)"
	install -D -m 644 shell/completions/_qsim "$(DESTDIR)$(ZSH_COMPLETIONS)/_qsim"
	install -D -m 644 traces/library/qsim.h "$(DESTDIR)$(PREFIX)/include/qsim.h"
	install -D -m 644 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libqsim.so"
	{ printf 'prefix=%s\nlibdir=%s\nversion=%s\n' "$(PREFIX)" "$(LIBDIR)" $(VERSION); \
		cat traces/library/qsim.pc.in; } | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/qsim.pc"
	for file in $(MANUAL); do install -D -m 644 docs/$$file $(DOCS)/$$file || exit; done
	sed 's,docs/,,g' README.md | install -m 644 /dev/stdin $(DOCS)/README.md

uninstall: ## remove what `make install` put there
	rm -f $(foreach file,bin/qsim include/qsim.h $(MAN_PAGE) $(BASH_COMPLETION), \
		"$(DESTDIR)$(PREFIX)/$(file)") "$(DESTDIR)$(ZSH_COMPLETIONS)/_qsim"
	rm -f $(foreach file,$(SONAME) libqsim.so pkgconfig/qsim.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -rf $(DOCS)

# The package has a program of its own, which is linked with Debian's Unicorn whatever UNICORN is.
deb: $(BUILD)/qsim.1 $(LIBRARY) ## make a Debian package in build, or in DEB=FOLDER
	$(call need,dpkg-shlibdeps,dpkg-dev)
	rm -rf $(BUILD)/deb
	$(MAKE) install PROGRAM=$(BUILD)/deb/qsim UNICORN= DESTDIR=$(BUILD)/deb/debian/qsim \
		PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH) \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	.debian/pack $(BUILD)/deb $(VERSION) "$(DEB)"

# Building.

# Unicorn finds the functions that the engine takes over by name. Nothing of ours calls them, so
# every object is linked in, and its symbols are exported.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ -Wl,--whole-archive $^ -Wl,--no-whole-archive \
	$(UNICORN_LIBS) $(LIBS)

$(BUILD)/qsim $(BUILD)/deb/qsim: $(BUILD)/shell/main.o $(BUILD)/libqsim.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/qsim.1: $(BUILD)/qsim
	$< help --man >$@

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
ifeq ($(UNICORN),)
	$(call need_library,unicorn,libunicorn-dev)
else
	@ls $(UNICORN)/include/unicorn/unicorn.h $(UNICORN)/lib/libunicorn.so >/dev/null || \
		{ echo "UNICORN must name the prefix that Unicorn is installed under" >&2; exit 1; }
endif
	$(call need_library,libelf,libelf-dev)
	$(call need_library,libdw,libdw-dev)
	$(call need,libiberty,libiberty-dev,$(CC) -print-file-name=libiberty.a | grep /)
	$(call need_library,libedit,libedit-dev)
	$(call need_library,libzstd,libzstd-dev)
	$(call need_library,zlib,zlib1g-dev)
	$(call need_library,jansson,libjansson-dev)

cross-compiler:
	$(call need,$(GUEST_CC),gcc-mipsel-linux-gnu libc6-dev-mipsel-cross)

-include $(OBJECTS:.o=.d)
include tests/tests.mk tests/fuzz/fuzz.mk .ci/lint.mk
