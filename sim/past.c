#include "sim/past.h"

#include "sim/inputs.h"

enum { TAPE_IN_MEMORY = 64 << 20 };

struct logged_past {
    struct past past;
    struct machine *machine;
    struct tape *tape;
    struct input_log *log;
    struct kernel *replay; /* the double owns it */
};

static struct logged_past *logged(struct past *past)
{
    return CONTAINER_OF(past, struct logged_past, past);
}

static void start_double(struct past *past, struct machine *machine)
{
    logged(past)->replay = input_replay_create(logged(past)->tape);
    machine_set_kernel(machine, logged(past)->replay);
}

static void mark(struct past *past, bool of_double, struct buffer *mark)
{
    struct journal_position position =
        of_double ? input_replay_mark(logged(past)->replay) : input_log_mark(logged(past)->log);
    buffer_put(mark, &position, sizeof position);
}

static bool seek(struct past *past, const struct buffer *mark, uint64_t frontier,
                 struct error *error)
{
    struct logged_past *self = logged(past);
    struct journal_position position;
    memcpy(&position, mark->data, sizeof position);
    input_log_flush(self->log);
    return input_replay_seek(self->replay, self->machine, position, frontier, error);
}

static void destroy(struct past *past)
{
    input_log_destroy(logged(past)->log);
    tape_destroy(logged(past)->tape);
    free(logged(past));
}

struct past *past_create(struct machine *machine)
{
    struct kernel *kernel = machine_kernel(machine);
    return kernel->create_past ? kernel->create_past(kernel, machine) : past_create_logged(machine);
}

struct past *past_create_logged(struct machine *machine)
{
    struct logged_past *self = NEW(struct logged_past);
    self->past = (struct past){start_double, mark, seek, destroy};
    self->machine = machine;
    self->tape = tape_create(TAPE_IN_MEMORY);
    self->log = input_log_create_on_tape(machine, self->tape);
    return &self->past;
}
