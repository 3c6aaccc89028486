#include "shell/frames.h"

#include <inttypes.h>
#include <string.h>

#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/debug.h"

static const struct inlined_call *inlined_in(const struct stack_frame *frame, size_t *count)
{
    struct place place = view_place(frame->view, frame->pc);
    struct debug *debug = image_has_dwarf(place.image) ? image_debug(place.image) : NULL;
    *count = 0;
    return debug ? debug_inlined_at(debug, place.address, count) : NULL;
}

static bool is_inlined(const struct stack_frame *frame)
{
    size_t count;
    inlined_in(frame, &count);
    return !frame->is_handler_mark && frame->level < count;
}

struct stack_frame frames_innermost(struct view view, const struct calls *calls)
{
    return (struct stack_frame){view, calls, .pc = view_cpu(view)->pc};
}

bool frames_go_up(struct stack_frame *frame)
{
    unsigned thread = frame->view.thread->number;
    if (frame->is_handler_mark) {
        frame->is_handler_mark = false;
    } else if (is_inlined(frame)) {
        frame->level++;
    } else if (frame->calls && frame->activation < calls_depth_of(frame->calls, thread)) {
        struct frame call = calls_frame_of(frame->calls, thread, frame->activation++);
        frame->level = 0;
        frame->pc = call.call;
        frame->is_handler_mark = call.is_handler;
        frame->is_exception = call.is_exception;
    } else {
        return false;
    }
    frame->number++;
    return true;
}

struct source_line frames_line(const struct stack_frame *frame)
{
    struct source_line line = {0};
    size_t count;
    if (frame->level)
        return inlined_in(frame, &count)[frame->level - 1].call;
    if (!frame->is_handler_mark)
        symbols_line_at(frame->view, frame->pc, &line);
    return line;
}

struct stack_frame frames_of_stop(struct view view, const struct calls *calls,
                                  struct source_line line)
{
    struct stack_frame innermost = frames_innermost(view, calls), frame = innermost;
    struct place place = view_place(view, frame.pc);
    bool at_entry = procedure_is_entered_at(place_procedure(place), place.address);
    for (;; frames_go_up(&frame)) {
        struct source_line own = frames_line(&frame);
        if (!at_entry && line.file && own.file && own.line == line.line &&
            strcmp(text_base_name(own.file), text_base_name(line.file)) == 0)
            return frame;
        if (!is_inlined(&frame))
            return at_entry ? frame : innermost;
    }
}

/* `function` is NULL for the procedure that holds the address. */
static void print_place(struct view view, guest_addr address, const char *function,
                        struct source_line line, FILE *out)
{
    fprintf(out, "0x%0*" PRIx64 " in ", 2 * (int)view_isa(view)->word_bytes, address);
    struct place place = view_place(view, address);
    bool in_no_file = place.image == machine_images(view.machine, &(size_t){0})[0];
    text_print(out, function ? function : in_no_file ? "??" : place_procedure(place)->name);
    fputs(" ()", out);

    if (line.file) {
        fputs(" at ", out);
        text_print(out, text_base_name(line.file));
        fprintf(out, ":%u", line.line);
    } else if (!in_no_file) {
        fputs(" from ", out);
        text_print(out, image_name(place.image));
    }
}

void frames_print_location(struct view view, guest_addr address, struct source_line line, FILE *out)
{
    print_place(view, address, NULL, line, out);
}

void frames_print(const struct stack_frame *frame, FILE *out)
{
    fprintf(out, "#%-2zu ", frame->number);
    size_t count;
    const struct inlined_call *inlined = inlined_in(frame, &count);
    if (frame->is_handler_mark)
        fputs(frame->is_exception ? "<exception>" : "<signal handler called>", out);
    else
        print_place(frame->view, frame->pc,
                    frame->level < count ? inlined[frame->level].name : NULL, frames_line(frame),
                    out);
    fputs(is_inlined(frame) ? " (inlined)\n" : "\n", out);
}

void frames_print_backtrace(struct stack_frame frame, size_t limit, FILE *out)
{
    size_t count = 0;
    do
        if (count++ < limit)
            frames_print(&frame, out);
    while (frames_go_up(&frame));
    if (count > limit)
        fprintf(out, "(%zu more frame%s)\n", count - limit, count - limit == 1 ? "" : "s");
}
