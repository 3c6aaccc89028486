/* The taps of a value profile, and what they log. */
#pragma once

#include "profiler/values/values.h"
#include "sim/taps.h"

/* An entry of the log opens with a narrow tag. */
enum value_tag {
    /* Then a word each: the return address register, and the one on the stack. They hold for the
     * values that follow. */
    VALUE_TAG_CONTEXT,
    /* Only if there is a focus, and before each context. Then a TAP_CROSSINGS. */
    VALUE_TAG_FOCUS,
    /* For values wider than a word. Then a narrow site number, and a wide value or the two narrow
     * halves of one, the low half first. */
    VALUE_TAG_WIDE,
    VALUE_TAG_HALVES,
    /* Any other is this plus a site's number. Then a word. */
    VALUE_TAG_SITES,
};

struct value_planner {
    const struct isa *isa;
    struct tap_log *log;
    bool has_focus;
    struct map slots; /* procedure -> 1 + the offset from the stack pointer where it saves ra */
    /* The number of an instruction's site, of whose values so many low bytes count. */
    uint32_t (*site_of)(struct value_planner *self, struct place place, uint32_t word,
                        unsigned bytes);
};

void value_probes_plan(struct value_planner *planner, struct region *region);
/* Where the procedure keeps its return address, from the stack pointer. */
int32_t value_probes_slot(struct value_planner *planner, const struct procedure *procedure);
