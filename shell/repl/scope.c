#include "shell/repl/scope.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/commands/system.h"
#include "shell/repl/names.h"
#include "shell/repl/parts.h"
#include "shell/repl/registers.h"
#include "shell/repl/variables.h"
#include "shell/symbols.h"

enum { FLOAT_REGISTER_COUNT = 32 };

struct machine_scope {
    struct expression_scope scope;
    struct repl *repl;
    struct stack_frame frame;
};

static struct repl *repl_of(struct expression_scope *scope)
{
    return CONTAINER_OF(scope, struct machine_scope, scope)->repl;
}

static const struct stack_frame *frame_of(struct expression_scope *scope)
{
    return &CONTAINER_OF(scope, struct machine_scope, scope)->frame;
}

static struct value with_home(struct value value, enum home home, uint64_t where)
{
    value.home = home;
    value.where = where;
    return value;
}

struct value scope_address(const struct repl *repl, guest_addr address)
{
    struct type type = type_basic(TYPE_VOID, SIZE_CHAR);
    return value_of_bits(type_pointer_to(type, repl_isa(repl)->word_bytes), address);
}

static struct value read_register(const struct repl *repl, unsigned number, struct type type)
{
    const struct isa *isa = repl_isa(repl);
    struct stack_frame frame = repl_frame(repl);
    struct registers registers;
    registers_of(&frame, &registers);
    uint64_t bits = registers_get(isa, registers.values, number, type_size(type));
    struct value value = with_home(value_of_bits(type, bits), HOME_REGISTER, number);
    unsigned bit = debug_register_number(isa, number);
    value.missing = bit < DEBUG_REGISTERS && registers.lost >> bit & 1;
    return value;
}

struct value scope_register(const struct repl *repl, unsigned number)
{
    const struct isa *isa = repl_isa(repl);
    struct type type = type_basic(TYPE_SIGNED, isa->word_bytes);
    if (isa->registers[number].kind == REGISTER_FLOAT && isa->singles_are_wide)
        return scope_double(repl, number);
    if (isa->registers[number].kind == REGISTER_FLOAT)
        type = type_basic(TYPE_FLOAT, SIZE_FLOAT);
    else if (number == isa->float_status)
        type.kind = TYPE_UNSIGNED;
    else if (number == isa->sp || number == isa->gp || number == isa->ra ||
             number == isa->thread_pointer)
        type = scope_address(repl, 0).type;
    return read_register(repl, number, type);
}

struct value scope_double(const struct repl *repl, unsigned number)
{
    return read_register(repl, number, type_basic(TYPE_FLOAT, SIZE_DOUBLE));
}

/* "" is the last value, "$" the one before, "$N" the Nth before, and "N" value N. */
static bool find_history(struct repl *repl, const char *name, struct value *value,
                         struct error *error)
{
    bool backward = *name == '$' || !*name;
    const char *digits = name + (*name == '$');
    uint64_t count = repl->history.count, number = *name == '$';
    if (*digits && !number_parse_count(digits, &number, error))
        return false;
    uint64_t index = backward ? count - 1 - number : number - 1;
    if (index >= count && !backward && number < UOP_FIRST_TEMP)
        return error_set(error, "no value $%s has been printed; register %s is $r%s", name, name,
                         name);
    if (index >= count || number > count)
        return error_set(error, "no value $%s has been printed", name);
    *value = repl->history.items[index];
    return true;
}

static bool find_count(struct repl *repl, const char *name, struct value *value)
{
    enum event_kind kind = strcmp(name, "events") == 0       ? EVENT_INSTRUCTIONS
                           : strcmp(name, "tlb_misses") == 0 ? EVENT_TLB_MISSES
                                                             : event_find(name);
    if (kind >= event_kinds_of(repl_isa(repl)))
        return false;
    uint64_t count = kind == EVENT_INSTRUCTIONS ? machine_now(repl_machine(repl))
                                                : machine_events(repl_machine(repl)).of[kind];
    *value = value_of_bits(type_basic(TYPE_SIGNED, SIZE_LONG_LONG), count);
    return true;
}

static bool find_register(struct repl *repl, const char *name, struct value *value)
{
    const struct isa *isa = repl_isa(repl);
    int number = isa_find_register(isa, name);
    uint64_t index;
    if (number >= 0)
        *value = scope_register(repl, (unsigned)number);
    else if (strcmp(name, "pc") == 0)
        *value = with_home(scope_address(repl, repl_frame(repl).pc), HOME_PC, 0);
    else if (*name == 'd' && number_parse_count(name + 1, &index, &(struct error){0}) &&
             index < FLOAT_REGISTER_COUNT)
        *value = scope_double(repl, isa->first_float + (unsigned)index);
    else
        return false;
    return true;
}

/* With no types to go by, data of an integer's size is one, and all else is its address. */
static bool find_system_register(struct repl *repl, const char *name, struct value *value)
{
    uint32_t bits;
    if (!system_read_register(repl_machine(repl), name, &bits))
        return false;
    *value = value_of_bits(type_basic(TYPE_UNSIGNED, sizeof bits), bits);
    return true;
}

static bool find_symbol(struct repl *repl, const char *name, struct value *value)
{
    struct placed_symbol found;
    if (!symbols_find(repl_view(repl), name, &found))
        return false;
    uint64_t size = found.symbol->size;
    if (found.symbol->is_code || size > SIZE_LONG_LONG || __builtin_popcountll(size) != 1) {
        *value = scope_address(repl, found.address);
        return true;
    }
    struct type type = {TYPE_SIGNED, (unsigned)size, .guessed = true};
    *value = value_in_memory(type, found.address);
    return true;
}

static bool find(struct expression_scope *scope, const char *name, struct value *value,
                 struct error *error)
{
    struct repl *repl = repl_of(scope);
    struct machine *machine = repl_machine(repl);
    if (*name != '$') {
        if (variables_find(repl, frame_of(scope), name, value) || find_symbol(repl, name, value))
            return true;
        if (find_register(repl, name, value) || find_count(repl, name, value))
            return error_set(error, "no symbol '%s'; did you mean '$%s'?", name, name);
        struct hint hint = names_hint(machine, NAMES_FUNCTIONS | NAMES_DATA, name);
        struct suggestion local = variables_suggest(frame_of(scope), name);
        if (local.best && (!*hint.text || local.distance <= hint.distance))
            return error_set(error, "no symbol '%s'; did you mean '%s'?", name, local.best);
        return error_set(error, "no symbol '%s'%s", name,
                         *hint.text                          ? hint.text
                         : frames_line(frame_of(scope)).file ? " in this scope"
                                                             : "; local variables need -g");
    }
    if (!name[1] || name[1] == '$' || isdigit((unsigned char)name[1]))
        return find_history(repl, name + 1, value, error);
    return find_register(repl, name + 1, value) || find_count(repl, name + 1, value) ||
           find_system_register(repl, name + 1, value) ||
           error_set(error, "no register or count '%s'%s", name,
                     names_hint(machine, NAMES_VARIABLES, name).text);
}

static bool find_type(struct expression_scope *scope, const char *name, struct type *type)
{
    const struct data_type *found = variables_find_type(frame_of(scope), name);
    /* A variable hides a type of its name. */
    if (!found || variables_find(repl_of(scope), frame_of(scope), name, &(struct value){0}))
        return false;
    *type = type_described(found);
    return true;
}

bool scope_load(struct repl *repl, struct value *value)
{
    value->unread = true;
    return parts_load(repl_view(repl), value, &repl->error);
}

static bool load(struct expression_scope *scope, struct value *value, struct error *error)
{
    return parts_load(frame_of(scope)->view, value, error);
}

static bool store_register(const struct stack_frame *frame, struct value *value,
                           struct error *error)
{
    const struct isa *isa = view_isa(frame->view);
    unsigned number = (unsigned)value->where, size = type_size(value->type);
    if (number == isa->zero)
        return error_set(error, "$%s is always 0", isa->registers[isa->zero].name);
    struct registers registers;
    registers_of(frame, &registers);
    registers_put(isa, registers.values, number, size,
                  type_is(value->type, TYPE_FLOAT) ? value->bits : value_integer(*value));
    value->bits = registers_get(isa, registers.values, number, size);
    return registers_store(frame, &registers, error);
}

static bool store(struct expression_scope *scope, struct value *value, struct error *error)
{
    struct repl *repl = repl_of(scope);
    const struct stack_frame *frame = frame_of(scope);
    if (repl->session->replaying)
        return error_set(error, "a replay follows its trace, so nothing in it can be changed");
    if (session_follows_state(repl->session))
        return error_set(
            error,
            "the run still follows the log in its saved state, so nothing in it can be changed");
    if (repl->ended)
        return error_set(error, "the program has ended; `start` begins it again");
    if (value->home == HOME_MEMORY)
        return parts_store(frame->view, value, error);
    if (value->home == HOME_REGISTER)
        return store_register(frame, value, error);
    if (frame->activation || repl->thread != machine_thread(repl_machine(repl)))
        return error_set(error, "$pc can be set only in frame 0 of the thread that stopped");
    machine_set_pc(repl_machine(repl), value->bits);
    repl->frame = 0;
    return true;
}

static bool evaluate_in(struct repl *repl, struct stack_frame frame, const char *text,
                        enum expression_mode mode, struct value *value)
{
    const struct isa *isa = repl_isa(repl);
    struct machine_scope scope = {
        {isa->word_bytes, find, load, store, find_type, isa->big_endian}, repl, frame};
    variables_forget(repl);
    return expression_evaluate(&scope.scope, text, mode, value, &repl->mistake, &repl->error);
}

bool scope_evaluate(struct repl *repl, const char *text, enum expression_mode mode,
                    struct value *value)
{
    return evaluate_in(repl, repl_frame(repl), text, mode, value);
}

bool scope_check_at(struct repl *repl, const char *text, guest_addr address)
{
    struct stack_frame frame = {repl_view(repl), .pc = address};
    return evaluate_in(repl, frame, text, EXPRESSION_CHECK, &(struct value){0});
}

bool scope_evaluate_address(struct repl *repl, const char *text, guest_addr *address)
{
    struct value value;
    if (!scope_evaluate(repl, text, EXPRESSION_LOOK, &value))
        return false;
    if (value.missing || (type_is(value.type, TYPE_COMPOSITE) && value.home != HOME_MEMORY))
        return REPL_FAIL(repl, text, "that is not in memory, so it gives no address");
    if (type_is(value.type, TYPE_COMPOSITE))
        value.bits = value.where;
    if (type_is(value.type, TYPE_FLOAT))
        return REPL_FAIL(repl, text, "a floating-point number is not an address");
    value.bits = value_address(value, repl_isa(repl)->word_bytes);
    if (value.bits > repl_isa(repl)->address_mask)
        return REPL_FAIL(repl, text, "0x%" PRIx64 " is too large for an address", value.bits);
    *address = value.bits;
    return true;
}
