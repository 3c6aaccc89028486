#include "shell/repl/variables.h"

#include "shell/repl/code.h"
#include "shell/repl/parts.h"
#include "shell/repl/prologue.h"
#include "shell/repl/registers.h"
#include "shell/symbols.h"
#include "sim/base/text.h"
#include "sim/mmu.h"

enum { MAX_CALLERS = 8 };                    /* through which an argument is traced back */
enum { MAX_OPENING_BYTES = 4 * INSN_BYTES }; /* of the code that sets gp */

struct frame_activation {
    struct activation activation;
    struct stack_frame frame;
    struct registers registers;
    struct image *image; /* whose DWARF is being evaluated */
    unsigned callers;
};

static struct frame_activation *own(struct activation *activation)
{
    return CONTAINER_OF(activation, struct frame_activation, activation);
}

static bool read_register(struct activation *self, unsigned number, unsigned size, uint64_t *value)
{
    const struct frame_activation *it = own(self);
    const struct isa *isa = view_isa(it->frame.view);
    *value = registers_get(isa, it->registers.values, registers_number(isa, number), size);
    return !(it->registers.lost >> number & 1) &&
           (size <= isa->word_bytes || number >= DEBUG_FIRST_FLOAT);
}

static bool read_memory(struct activation *self, guest_addr address, unsigned size, uint64_t *value)
{
    struct view view = own(self)->frame.view;
    uint8_t bytes[sizeof *value];
    if (!mmu_peek(view_memory(view), address & view_isa(view)->address_mask, bytes, size))
        return false;
    *value = bytes_load(bytes, size, view_isa(view)->big_endian);
    return true;
}

static bool find_entry_sp(struct activation *self, guest_addr *sp)
{
    return registers_entry_sp(&own(self)->frame, &own(self)->registers, sp);
}

/* The program's block is entry 1 of the thread's vector, whose entries have two words. Which entry
 * a library has is the loader's secret. */
static bool find_thread_data(struct activation *self, guest_addr *start)
{
    struct view view = own(self)->frame.view;
    const struct isa *isa = view_isa(view);
    guest_addr vector =
        view_cpu(view)->regs[isa->thread_pointer] + (int64_t)isa->thread_vector_offset;
    return own(self)->image == symbols_program(view) &&
           read_memory(self, vector, isa->word_bytes, &vector) &&
           read_memory(self, vector + 2 * (uint64_t)isa->word_bytes, isa->word_bytes, start);
}

static void activate(struct frame_activation *it, const struct stack_frame *frame);

static bool read_argument(struct activation *self, unsigned number, uint64_t *value)
{
    struct frame_activation caller = {.callers = own(self)->callers + 1};
    struct stack_frame frame = own(self)->frame;
    while (frame.activation == own(self)->frame.activation)
        if (!frames_go_up(&frame))
            return false;
    if (frame.is_handler_mark || caller.callers > MAX_CALLERS)
        return false;
    activate(&caller, &frame);
    struct debug *debug = image_debug(caller.image);
    return debug && debug_passed_value(debug, &caller.activation,
                                       image_procedure_at(own(self)->image, self->address),
                                       self->bias, number, value);
}

static void activate(struct frame_activation *it, const struct stack_frame *frame)
{
    guest_addr address = registers_rule_address(frame);
    struct place place = view_place(frame->view, address);
    it->activation =
        (struct activation){place.address, address - place.address, read_register, read_memory,
                            find_entry_sp, find_thread_data,        read_argument};
    it->frame = *frame;
    it->image = place.image;
    registers_of(frame, &it->registers);
}

/* Gives the value room for its bytes, none of them known yet. */
static uint8_t *hold(struct repl *repl, struct value *value)
{
    size_t size = type_size(value->type);
    uint8_t *bytes = alloc_zeroed(2 * size + 1, 1);
    ARRAY_PUSH(repl->held, bytes);
    value->bytes = bytes;
    value->known = bytes + size;
    return bytes;
}

void variables_forget(struct repl *repl)
{
    ARRAY_EACH (bytes, repl->held)
        free(*bytes);
    ARRAY_CLEAR(repl->held);
}

static bool read_piece(struct frame_activation *it, const struct piece *piece, uint8_t *bytes)
{
    const struct isa *isa = view_isa(it->frame.view);
    uint64_t number = piece->number;
    if (piece->kind == PIECE_MEMORY)
        return mmu_peek(view_memory(it->frame.view), number, bytes, piece->size);
    if (piece->kind == PIECE_BYTES)
        return memcpy(bytes, piece->bytes, piece->size);
    if (piece->kind == PIECE_MISSING || piece->kind == PIECE_ELSEWHERE || !piece->size ||
        piece->size > sizeof number ||
        (piece->kind == PIECE_REGISTER &&
         !read_register(&it->activation, (unsigned)number, (unsigned)piece->size, &number)))
        return false;
    bytes_store(bytes, (unsigned)piece->size, isa->big_endian, number);
    return true;
}

static struct value assemble(struct repl *repl, struct frame_activation *it,
                             const struct whereabouts *where)
{
    struct value value = {.type = type_described(where->type), .missing = true};
    size_t size = type_size(value.type);
    if (size > VALUE_MAX_HELD)
        return value;
    uint8_t *bytes = hold(repl, &value);
    for (const struct piece *piece = where->pieces; piece < where->pieces + where->count; piece++) {
        if (read_piece(it, piece, bytes)) {
            memset(bytes + size, true, piece->size);
            value.missing = false;
        }
        bytes += piece->size;
    }
    value = parts_at(&value, value.type, 0, 0, repl_isa(repl)->big_endian);
    if (where->count == 1 && where->pieces->kind == PIECE_REGISTER && !value.bytes) {
        value.home = HOME_REGISTER;
        value.where = registers_number(repl_isa(repl), (unsigned)where->pieces->number);
    }
    return value;
}

/* An argument that is still on its way to the stack is changed in its register. */
static void foresee(struct repl *repl, const struct stack_frame *frame, struct value *value)
{
    const struct isa *isa = repl_isa(repl);
    struct value stored = *value, future = {.type = value->type};
    size_t size = type_size(value->type);
    struct prologue prologue;
    prologue_foresee(frame->view, &prologue);
    if (!prologue.count || size > VALUE_MAX_HELD)
        return;
    uint8_t *bytes = hold(repl, &future);
    memset(bytes + size, prologue_peek(&prologue, stored.where, bytes, size), size);
    future = parts_at(&future, future.type, 0, 0, isa->big_endian);
    for (size_t i = 0; i < prologue.count; i++) {
        const struct pending_store *store = &prologue.stores[i];
        if (!prologue_store_touches(store, stored.where, size))
            continue;
        *value = future;
        if (!future.bytes && store->origin != UOP_NONE &&
            registers_get(isa, view_cpu(frame->view)->regs, store->origin, (unsigned)size) ==
                future.bits) {
            value->home = HOME_REGISTER;
            value->where = store->origin;
            return;
        }
    }
}

/* Clang gives an argument no place until the procedure has set gp. If it is in a register then, and
 * nothing on the way writes that, it is there already. */
static void locate_ahead(const struct frame_activation *it, const struct variable *variable,
                         struct whereabouts *where)
{
    struct view view = it->frame.view;
    const struct isa *isa = view_isa(view);
    struct frame_activation ahead = *it;
    struct whereabouts later = {0};
    bool is_written[UOP_NONE + 1] = {0};
    guest_addr pc = it->frame.pc, end = code_procedure_at(view, pc).start + MAX_OPENING_BYTES;
    for (struct insn insn;
         !later.count && pc < end && code_fetch(view, pc, &insn) && insn.flow == FLOW_NEXT;
         pc += INSN_BYTES) {
        struct uop uops[UOP_MAX];
        for (unsigned i = isa->lift(isa, &insn, pc, uops); i--;)
            is_written[uops[i].dst] = true;
        ahead.activation.address += INSN_BYTES;
        debug_locate(variable, &ahead.activation, &later);
    }
    if (later.count == 1 && later.pieces->kind == PIECE_REGISTER &&
        !is_written[registers_number(isa, (unsigned)later.pieces->number)])
        *where = later;
}

static struct value locate(struct repl *repl, struct frame_activation *it,
                           const struct variable *variable)
{
    struct whereabouts where;
    debug_locate(variable, &it->activation, &where);
    if (!where.count && variable->is_argument && !it->frame.activation)
        locate_ahead(it, variable, &where);
    struct piece *first = where.pieces;
    struct placed_symbol symbol;
    if (first->kind == PIECE_ELSEWHERE && symbols_find(it->frame.view, variable->name, &symbol))
        *first = (struct piece){PIECE_MEMORY, symbol.address, .size = first->size};
    if (where.count != 1 || first->kind != PIECE_MEMORY || first->size != where.type->size)
        return assemble(repl, it, &where);
    struct value value = value_in_memory(type_described(where.type), first->number);
    if (variable->is_argument && !it->frame.activation && it->frame.calls)
        foresee(repl, &it->frame, &value);
    return value;
}

struct value variables_value(struct repl *repl, const struct stack_frame *frame,
                             const struct variable *variable)
{
    struct frame_activation it = {0};
    activate(&it, frame);
    return locate(repl, &it, variable);
}

static struct debug *dwarf_of(struct image *image)
{
    return image_has_dwarf(image) ? image_debug(image) : NULL;
}

const struct variable *variables_in(const struct stack_frame *frame, size_t *count)
{
    struct place place = view_place(frame->view, frame->pc);
    struct debug *debug = frame->is_handler_mark ? NULL : dwarf_of(place.image);
    *count = 0;
    return debug ? debug_locals_at(debug, place.address, frame->level, count) : NULL;
}

static bool find_local(struct repl *repl, const struct stack_frame *frame, const char *name,
                       struct value *value)
{
    size_t count;
    const struct variable *variables = variables_in(frame, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(variables[i].name, name) == 0) {
            *value = variables_value(repl, frame, &variables[i]);
            return true;
        }
    }
    return false;
}

static bool find_in_this(struct repl *repl, const struct stack_frame *frame, const char *name,
                         struct value *value)
{
    struct value this;
    if (!find_local(repl, frame, "this", &this) || !this.type.pointers)
        return false;
    bool known = !this.missing && parts_load(frame->view, &this, &(struct error){0});
    struct value object = value_in_memory(type_pointed_at(this.type), this.bits);
    object.missing = !known;
    return parts_find_member(&object, name, repl_isa(repl)->big_endian, value);
}

/* Where to look for what no function holds: the frame's own image, and then the others. */
struct search {
    struct placement *placements;
    size_t count, next;
    struct place here;
    struct placement placement; /* the latest */
    struct debug_context context;
};

static struct search start_search(const struct stack_frame *frame)
{
    struct search search = {.here = view_place(frame->view, frame->pc)};
    search.placements = symbols_search_order(frame->view, search.here.image, &search.count);
    return search;
}

static struct debug *search_on(struct search *search)
{
    while (search->next < search->count) {
        search->placement = search->placements[search->next++];
        struct place here = search->here;
        search->context = (struct debug_context){here.address, search->placement.image == here.image
                                                                   ? place_procedure(here)->name
                                                                   : NULL};
        if (dwarf_of(search->placement.image))
            return image_debug(search->placement.image);
    }
    return NULL;
}

static bool find_global(struct repl *repl, const struct stack_frame *frame, const char *name,
                        struct value *value)
{
    struct search search = start_search(frame);
    struct variable variable;
    bool found = false;
    for (struct debug *debug; !found && (debug = search_on(&search));)
        found = debug_find_global(debug, name, &search.context, &variable);
    free(search.placements);
    if (!found)
        return false;
    struct stack_frame innermost = frames_innermost(frame->view, frame->calls);
    struct frame_activation it = {0};
    activate(&it, &innermost);
    it.image = search.placement.image;
    it.activation.bias = search.placement.bias;
    *value = locate(repl, &it, &variable);
    return true;
}

/* Optimised code mixes the instructions of a function and of those inlined in it, so a name that is
 * otherwise unknown may be of either. */
static bool find_nearby(struct repl *repl, const struct stack_frame *frame, const char *name,
                        struct value *value)
{
    struct stack_frame other = *frame;
    other.level = 0;
    do
        if (find_local(repl, &other, name, value))
            return true;
    while (frames_go_up(&other) && other.activation == frame->activation);
    return false;
}

bool variables_find(struct repl *repl, const struct stack_frame *frame, const char *name,
                    struct value *value)
{
    if (strncmp(name, "::", 2) == 0)
        return find_global(repl, frame, name + 2, value);
    return find_local(repl, frame, name, value) || find_in_this(repl, frame, name, value) ||
           find_global(repl, frame, name, value) ||
           (!frame->activation && find_nearby(repl, frame, name, value));
}

struct suggestion variables_suggest(const struct stack_frame *frame, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    size_t count;
    const struct variable *variables = variables_in(frame, &count);
    for (size_t i = 0; i < count; i++)
        text_suggest(&suggestion, variables[i].name);
    return suggestion;
}

const struct data_type *variables_find_type(const struct stack_frame *frame, const char *name)
{
    struct search search = start_search(frame);
    const struct data_type *type = NULL;
    for (struct debug *debug; !type && (debug = search_on(&search));)
        type = debug_find_type(debug, name, &search.context);
    free(search.placements);
    return type;
}
