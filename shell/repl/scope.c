#include "shell/repl/scope.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "shell/number.h"
#include "shell/repl/names.h"
#include "shell/symbols.h"

enum { FLOAT_REGISTER_COUNT = 32, HALF_BITS = SIZE_FLOAT * BYTE_BITS };

struct machine_scope {
    struct expression_scope scope;
    struct repl *repl;
};

static struct repl *repl_of(struct expression_scope *scope)
{
    return CONTAINER_OF(scope, struct machine_scope, scope)->repl;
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
    uint64_t bits = machine_cpu(repl_machine(repl))->regs[number];
    return with_home(value_of_bits(type, bits), HOME_REGISTER, number);
}

struct value scope_double(const struct repl *repl, unsigned number)
{
    const struct isa *isa = repl_isa(repl);
    const uint64_t *registers = machine_cpu(repl_machine(repl))->regs;
    double real = isa->double_value(isa, registers, number - isa->first_float);
    return with_home(value_of_real(SIZE_DOUBLE, real), HOME_DOUBLE_REGISTER, number);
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
    enum event_kind kind = strcmp(name, "events") == 0 ? EVENT_INSTRUCTIONS : event_find(name);
    if (kind == EVENT_KINDS)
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
        *value = with_home(scope_address(repl, repl_pc(repl)), HOME_PC, 0);
    else if (*name == 'd' && number_parse_count(name + 1, &index, &(struct error){0}) &&
             index < FLOAT_REGISTER_COUNT)
        *value = scope_double(repl, isa->first_float + (unsigned)index);
    else
        return false;
    return true;
}

/* With no types to go by, data of an integer's size is one, and all else is its address. */
static bool find_symbol(struct repl *repl, const char *name, struct value *value)
{
    struct placed_symbol found;
    if (!symbols_find(repl_machine(repl), name, &found))
        return false;
    uint64_t size = found.symbol->size;
    if (found.symbol->is_code || size > SIZE_LONG_LONG || __builtin_popcountll(size) != 1) {
        *value = scope_address(repl, found.address);
        return true;
    }
    struct type type = {TYPE_SIGNED, (unsigned)size, .guessed = true};
    *value = (struct value){type, .home = HOME_MEMORY, .where = found.address, .unread = true};
    return true;
}

static bool find(struct expression_scope *scope, const char *name, struct value *value,
                 struct error *error)
{
    struct repl *repl = repl_of(scope);
    const struct machine *machine = repl_machine(repl);
    if (*name != '$') {
        if (find_symbol(repl, name, value))
            return true;
        if (find_register(repl, name, value) || find_count(repl, name, value))
            return error_set(error, "no symbol '%s'; did you mean '$%s'?", name, name);
        struct hint hint = names_hint(machine, NAMES_FUNCTIONS | NAMES_DATA, name);
        return error_set(error, "no symbol '%s'%s", name,
                         *hint.text ? hint.text : "; local variables have none");
    }
    if (!name[1] || name[1] == '$' || isdigit((unsigned char)name[1]))
        return find_history(repl, name + 1, value, error);
    return find_register(repl, name + 1, value) || find_count(repl, name + 1, value) ||
           error_set(error, "no register or count '%s'%s", name,
                     names_hint(machine, NAMES_VARIABLES, name).text);
}

static bool fail_unmapped(const struct value *value, struct error *error)
{
    return error_set(error,
                     "cannot access memory at 0x%" PRIx64 "; `info maps` shows what is there",
                     value->where);
}

bool scope_load(struct repl *repl, struct value *value)
{
    uint8_t bytes[SIZE_LONG_LONG];
    unsigned size = type_size(value->type);
    if (!memory_peek(machine_memory(repl_machine(repl)), value->where, bytes, size))
        return fail_unmapped(value, &repl->error);
    value->bits = bytes_load(bytes, size, repl_isa(repl)->big_endian);
    return true;
}

static bool load(struct expression_scope *scope, struct value *value, struct error *error)
{
    assert(error == &repl_of(scope)->error);
    return scope_load(repl_of(scope), value);
}

static void set_register(struct machine *machine, unsigned number, uint64_t bits)
{
    machine_set_register(machine, number, isa_fit_register(machine_isa(machine), number, bits));
}

static void set_low_half(struct machine *machine, unsigned number, uint32_t half)
{
    uint64_t high = machine_cpu(machine)->regs[number] >> HALF_BITS;
    set_register(machine, number, high << HALF_BITS | half);
}

/* The ISA gives it away in how it reads one. */
bool scope_doubles_are_pairs(const struct isa *isa)
{
    uint64_t registers[UOP_REGS] = {0};
    registers[isa->first_float + 1] = 1;
    return isa->double_value(isa, registers, 0) != 0;
}

static void store_register(struct repl *repl, struct value *value)
{
    struct machine *machine = repl_machine(repl);
    const struct isa *isa = repl_isa(repl);
    unsigned number = (unsigned)value->where;
    if (value->home == HOME_DOUBLE_REGISTER && scope_doubles_are_pairs(isa)) {
        unsigned even = number - (number - isa->first_float) % 2;
        set_low_half(machine, even, (uint32_t)value->bits);
        set_low_half(machine, even + 1, (uint32_t)(value->bits >> HALF_BITS));
    } else if (value->home == HOME_REGISTER && type_is(value->type, TYPE_FLOAT)) {
        set_low_half(machine, number, (uint32_t)value->bits);
    } else {
        set_register(machine, number, value->bits);
    }
    *value = (value->home == HOME_REGISTER ? scope_register : scope_double)(repl, number);
}

static bool store(struct expression_scope *scope, struct value *value, struct error *error)
{
    struct repl *repl = repl_of(scope);
    const struct isa *isa = repl_isa(repl);
    if (repl->session->replaying)
        return error_set(error, "a replay follows its trace, so nothing in it can be changed");
    if (repl->ended)
        return error_set(error, "the program has ended; `start` begins it again");
    if (value->home == HOME_MEMORY) {
        uint8_t bytes[SIZE_LONG_LONG];
        unsigned size = type_size(value->type);
        bytes_store(bytes, size, isa->big_endian, value->bits);
        return memory_poke(machine_memory(repl_machine(repl)), value->where, bytes, size) ||
               fail_unmapped(value, error);
    }
    if (value->home == HOME_PC)
        machine_set_pc(repl_machine(repl), value->bits);
    else if (value->where == isa->zero)
        return error_set(error, "$%s is always 0", isa->registers[isa->zero].name);
    else
        store_register(repl, value);
    return true;
}

bool scope_evaluate(struct repl *repl, const char *text, enum expression_mode mode,
                    struct value *value)
{
    struct machine_scope scope = {{repl_isa(repl)->word_bytes, find, load, store}, repl};
    return expression_evaluate(&scope.scope, text, mode, value, &repl->mistake, &repl->error);
}

bool scope_evaluate_address(struct repl *repl, const char *text, guest_addr *address)
{
    struct value value;
    if (!scope_evaluate(repl, text, EXPRESSION_EVALUATE, &value))
        return false;
    if (type_is(value.type, TYPE_FLOAT))
        return REPL_FAIL(repl, text, "a floating-point number is not an address");
    if (value.bits > repl_isa(repl)->address_mask)
        return REPL_FAIL(repl, text, "0x%" PRIx64 " is too large for an address", value.bits);
    *address = value.bits;
    return true;
}
