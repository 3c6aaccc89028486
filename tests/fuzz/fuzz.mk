# The part of the Makefile that builds and runs the fuzz targets.

FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_CFLAGS := -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

# Optimising takes four times as long to build, which only a long run pays back.
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_LEVEL = -O1
fuzz-quick: FUZZ_BUILD = $(BUILD)/fuzz-quick
fuzz-quick: FUZZ_LEVEL = -O0

FUZZ_PROGRAMS := $(call programs,tests/fuzz/*.c)
FUZZ_SUPPORT := $(addsuffix .o,$(call programs,tests/fuzz/support/*.c))
FUZZ_CHOSEN = $(FUZZERS:%=$(FUZZ_BUILD)/tests/fuzz/%)

.PHONY: fuzz fuzz-quick fuzz-programs

-include $(FUZZ_PROGRAMS:=.d) $(FUZZ_SUPPORT:.o=.d)

# An archive, so that a target gets the mutator of pieces.c only if it uses that file.
$(BUILD)/libfuzz.a: $(FUZZ_SUPPORT)
	@rm -f $@
	$(AR) qcs $@ $^

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/libqsim.a $(BUILD)/libfuzz.a
	$(filter-out %/libfuzz.a,$(LINK)) $(BUILD)/libfuzz.a $(LIBS) -fsanitize=fuzzer -fuse-ld=lld

fuzz-programs:
	$(call need,$(lastword $(FUZZ_CC)),clang libclang-rt-dev lld llvm)
	$(MAKE) BUILD=$(FUZZ_BUILD) CC="$(FUZZ_CC)" CFLAGS="$(FUZZ_LEVEL) $(FUZZ_CFLAGS)" $(FUZZ_CHOSEN)

fuzz: $(BUILD)/qsim fuzz-programs ## fuzz each of FUZZERS (all) for FUZZ_SECONDS (600), in build/fuzz
	$(PYTHON) -m tests.fuzz --seconds $(FUZZ_SECONDS) $(FUZZ_CHOSEN)

fuzz-quick: $(BUILD)/qsim fuzz-programs ## the same for a fixed, short series of inputs
	$(PYTHON) -m tests.fuzz $(FUZZ_CHOSEN)
