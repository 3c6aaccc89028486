/* What lets a machine's double get from its kernel just what the machine once got. */
#pragma once

#include "sim/machine.h"

struct past {
    /* Gives the double, which is in the machine's place, a kernel. */
    void (*start_double)(struct past *self, struct machine *machine);
    /* Says how far the kernel of the machine, or of its double, has come. */
    void (*mark)(struct past *self, bool of_double, struct buffer *mark);
    /* Puts the double's kernel there. The machine has come as far as `frontier`. */
    bool (*seek)(struct past *self, const struct buffer *mark, uint64_t frontier,
                 struct error *error);
    void (*destroy)(struct past *self);
};

/* The kernel's own, if it has `create_past`. Otherwise the one below. */
struct past *past_create(struct machine *machine);
/* It keeps an input log, and gives the double the kernel of a replay. */
struct past *past_create_logged(struct machine *machine);
