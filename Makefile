BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := unicorn libelf libdw libedit libzstd
FLAGS := -std=c11 -D_GNU_SOURCE -I. -Wall -Wextra -Werror -pthread $(shell pkg-config --cflags $(PACKAGES))
LIBS := $(shell pkg-config --libs $(PACKAGES)) -pthread -lm -ldl

SOURCES := $(sort $(shell find isa sim profiler traces shell -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

# Unicorn finds the functions that the shim takes over by name, so they must be exported.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ $(LIBS)

$(BUILD)/qsim: $(BUILD)/shell/main.o $(BUILD)/libqsim.a
	$(LINK)

$(BUILD)/libqsim.a: $(filter-out $(BUILD)/shell/main.o,$(OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/libqsim.a
	$(LINK) -lcmocka

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
