/* A board's past. The double gets a board of its own, which follows the log of the console's input
 * and of the user's changes. A mark is the board's state and then a position in that log. */
#include "sim/past.h"

#include "sim/board/malta.h"

struct board_past {
    struct past past;
    struct past *logged;
    struct machine *machine; /* whichever of the two is in its place */
};

static struct board_past *self_of(struct past *past)
{
    return CONTAINER_OF(past, struct board_past, past);
}

static void start_double(struct past *past, struct machine *machine)
{
    struct past *logged = self_of(past)->logged;
    logged->start_double(logged, machine);
    board_attach(machine, NULL);
}

static void mark(struct past *past, bool of_double, struct buffer *mark)
{
    struct board_past *self = self_of(past);
    struct buffer state = {0};
    state_save(machine_kernel(self->machine), &state);
    buffer_put_number(mark, state.size);
    buffer_put(mark, state.data, state.size);
    buffer_clear(&state);
    self->logged->mark(self->logged, of_double, mark);
}

static bool seek(struct past *past, const struct buffer *mark, uint64_t frontier,
                 struct error *error)
{
    struct board_past *self = self_of(past);
    struct reader in = reader_of(mark);
    size_t size = reader_size(&in);
    struct reader state = {.next = reader_take(&in, size)};
    state.end = in.next;
    struct buffer rest = {mark->data + (in.next - mark->data), .size = (size_t)(in.end - in.next)};
    if (!state_restore(board_of(machine_kernel(self->machine)), state))
        return error_set(error, "the board cannot be put back as it was then");
    return self->logged->seek(self->logged, &rest, frontier, error);
}

static void destroy(struct past *past)
{
    struct board_past *self = self_of(past);
    self->logged->destroy(self->logged);
    free(self);
}

struct past *past_create_for_board(struct kernel *kernel, struct machine *machine)
{
    (void)kernel;
    struct board_past *self = NEW(struct board_past);
    *self = (struct board_past){
        {start_double, mark, seek, destroy}, past_create_logged(machine), machine};
    return &self->past;
}
