/* DWARF's stack machine, which says where a variable is (DWARF 5, sections 2.5 and 2.6). A piece
 * that needs an operation or a value that is not known here is missing. */
#include "sim/image/dwarf.h"

enum { STACK_MAX = 64, STEPS_MAX = 10000, BRANCH_BYTES = 3 };

struct run {
    const struct evaluation *evaluation;
    Dwarf_Attribute *attribute;
    uint64_t stack[STACK_MAX];
    size_t height;
    bool
        is_typed; /* a value has a type of its own, such as double: it can be given, but not used */
    struct piece piece; /* PIECE_MEMORY until an operation says otherwise */
};

/* The operations that a micro-op does. Some take their operands the other way round, and some
 * comparisons are the opposite of one. */
static const struct binary {
    uint8_t atom, code;
    bool swaps, negates;
} binaries[] = {
    {DW_OP_plus, .code = UOP_ADD},   {DW_OP_minus, .code = UOP_SUB},
    {DW_OP_mul, .code = UOP_MUL},    {DW_OP_div, .code = UOP_DIV},
    {DW_OP_mod, .code = UOP_REMU},   {DW_OP_and, .code = UOP_AND},
    {DW_OP_or, .code = UOP_OR},      {DW_OP_xor, .code = UOP_XOR},
    {DW_OP_shl, .code = UOP_SHL},    {DW_OP_shr, .code = UOP_SHR},
    {DW_OP_shra, .code = UOP_SAR},   {DW_OP_eq, .code = UOP_EQ},
    {DW_OP_ne, .code = UOP_NE},      {DW_OP_lt, .code = UOP_LT},
    {DW_OP_gt, UOP_LT, true, false}, {DW_OP_ge, UOP_LT, false, true},
    {DW_OP_le, UOP_LT, true, true},
};

static unsigned word_bytes(const struct run *run)
{
    return run->evaluation->debug->isa->word_bytes;
}

static void give_up(struct run *run)
{
    run->piece.kind = PIECE_MISSING;
}

static void push_if(struct run *run, bool known, const uint64_t *value)
{
    if (known && run->height < STACK_MAX)
        run->stack[run->height++] = run->is_typed ? *value : uop_unsigned(*value, word_bytes(run));
    else
        give_up(run);
}

static void push(struct run *run, uint64_t value)
{
    push_if(run, true, &value);
}

static uint64_t peek(struct run *run, uint64_t depth)
{
    if (depth < run->height)
        return run->stack[run->height - 1 - depth];
    give_up(run);
    return 0;
}

static uint64_t pop(struct run *run)
{
    uint64_t top = peek(run, 0);
    run->height -= run->height > 0;
    return top;
}

int debug_register_named(const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx && operation->number < DEBUG_REGISTERS
               ? (int)operation->number
               : -1;
}

static bool read_register(const struct run *run, uint64_t number, uint64_t *value)
{
    struct activation *activation = run->evaluation->activation;
    return number < DEBUG_REGISTERS &&
           activation->read_register(activation, (unsigned)number, word_bytes(run), value);
}

static bool find_frame_base(const struct run *run, uint64_t *base)
{
    struct evaluation inner = *run->evaluation;
    Dwarf_Die function;
    Dwarf_Attribute attribute;
    inner.function = 0; /* a frame base cannot rest on itself */
    return dwarf_offdie(inner.debug->dwarf, run->evaluation->function, &function) &&
           run->evaluation->function &&
           debug_evaluate_number(&inner, dwarf_attr(&function, DW_AT_frame_base, &attribute), base);
}

static bool is_register_value(const Dwarf_Op *operation)
{
    return (operation->atom == DW_OP_regval_type || operation->atom == DW_OP_GNU_regval_type) &&
           operation->number < DEBUG_REGISTERS;
}

static bool find_entry_value(struct run *run, const Dwarf_Op *operation, uint64_t *value)
{
    struct activation *activation = run->evaluation->activation;
    Dwarf_Attribute attribute;
    Dwarf_Op *inner;
    size_t count;
    if (dwarf_getlocation_attr(run->attribute, operation, &attribute) != 0 ||
        dwarf_getlocation(&attribute, &inner, &count) != 0 || count != 1)
        return false;
    run->is_typed |= is_register_value(inner);
    int number = is_register_value(inner) ? (int)inner->number : debug_register_named(inner);
    return number >= 0 && activation->read_argument(activation, (unsigned)number, value);
}

/* A constant or a register, of a type that the operation names. */
static bool find_typed(struct run *run, const Dwarf_Op *operation, uint64_t *value)
{
    struct activation *activation = run->evaluation->activation;
    Dwarf_Die type;
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    uint64_t size;
    run->is_typed = true;
    if (dwarf_getlocation_die(run->attribute, operation, &type) != 0 ||
        !debug_number(&type, DW_AT_byte_size, &size) || !size || size > sizeof *value)
        return false;
    if (is_register_value(operation))
        return activation->read_register(activation, (unsigned)operation->number, (unsigned)size,
                                         value);
    if (dwarf_getlocation_attr(run->attribute, operation, &attribute) != 0 ||
        dwarf_formblock(&attribute, &block) != 0 || block.length != size)
        return false;
    *value = bytes_load(block.data, (unsigned)size, run->evaluation->debug->isa->big_endian);
    return true;
}

static bool find_indexed(const struct run *run, const Dwarf_Op *operation, uint64_t *value)
{
    Dwarf_Attribute attribute;
    return dwarf_getlocation_attr(run->attribute, operation, &attribute) == 0 &&
           (dwarf_formaddr(&attribute, value) == 0 || dwarf_formudata(&attribute, value) == 0);
}

/* Returns whether the operation is one that pushes something from outside the machine. */
static bool fetch(struct run *run, const Dwarf_Op *operation)
{
    struct activation *activation = run->evaluation->activation;
    uint64_t value = 0, addend = 0, size = word_bytes(run);
    bool known = true;
    switch (operation->atom) {
    case DW_OP_addr:
        value = operation->number;
        addend = activation->bias;
        break;
    case DW_OP_addrx:
        addend = activation->bias;
        __attribute__((fallthrough));
    case DW_OP_constx:
        known = find_indexed(run, operation, &value);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        value = operation->number;
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        value = operation->atom - DW_OP_lit0;
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        known = read_register(run, operation->atom - DW_OP_breg0, &value);
        addend = operation->number;
        break;
    case DW_OP_bregx:
        known = read_register(run, operation->number, &value);
        addend = operation->number2;
        break;
    case DW_OP_fbreg:
        known = find_frame_base(run, &value);
        addend = operation->number;
        break;
    case DW_OP_call_frame_cfa:
        known = activation->find_entry_sp(activation, &value);
        break;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        known = activation->find_thread_data(activation, &value);
        addend = pop(run);
        break;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        known = find_entry_value(run, operation, &value);
        break;
    case DW_OP_const_type:
    case DW_OP_GNU_const_type:
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
        known = find_typed(run, operation, &value);
        break;
    case DW_OP_deref_size:
        size = MIN(size, operation->number);
        __attribute__((fallthrough));
    case DW_OP_deref:
        known = activation->read_memory(activation, pop(run), (unsigned)size, &value);
        break;
    default:
        return false;
    }
    value += addend;
    push_if(run, known, &value);
    return true;
}

static bool combine(struct run *run, const Dwarf_Op *operation)
{
    for (const struct binary *binary = binaries; binary < binaries + COUNT_OF(binaries); binary++) {
        if (binary->atom != operation->atom)
            continue;
        uint64_t b = pop(run), a = pop(run);
        push(run, uop_evaluate(binary->code, word_bytes(run), binary->swaps ? b : a,
                               binary->swaps ? a : b, 0) ^
                      binary->negates);
        return true;
    }
    return false;
}

static void rearrange(struct run *run, const Dwarf_Op *operation)
{
    uint64_t top = pop(run);
    switch (operation->atom) {
    case DW_OP_drop:
        return;
    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick:
        push(run, top);
        top = peek(run, operation->atom == DW_OP_pick ? operation->number
                                                      : operation->atom == DW_OP_over);
        break;
    case DW_OP_swap:
    case DW_OP_rot: {
        uint64_t second = pop(run), third = operation->atom == DW_OP_rot ? pop(run) : 0;
        push(run, top);
        if (operation->atom == DW_OP_rot)
            push(run, third);
        top = second;
        break;
    }
    case DW_OP_abs:
        top = uop_signed(top, word_bytes(run)) < 0 ? -top : top;
        break;
    case DW_OP_neg:
        top = -top;
        break;
    case DW_OP_not:
        top = ~top;
        break;
    case DW_OP_plus_uconst:
        top += operation->number;
        break;
    default:
        give_up(run);
    }
    push(run, top);
}

/* Returns whether the operation is one that says what kind of piece this is. */
static bool describe(struct run *run, const Dwarf_Op *operation)
{
    Dwarf_Block block;
    if (debug_register_named(operation) >= 0)
        run->piece = (struct piece){PIECE_REGISTER, .number = debug_register_named(operation)};
    else if (operation->atom == DW_OP_stack_value)
        run->piece.kind = PIECE_NUMBER;
    else if (operation->atom == DW_OP_implicit_value &&
             dwarf_getlocation_implicit_value(run->attribute, operation, &block) == 0)
        run->piece = (struct piece){PIECE_BYTES, .bytes = block.data, .size = block.length};
    else
        return operation->atom == DW_OP_nop || operation->atom == DW_OP_GNU_uninit;
    return true;
}

static void end_piece(struct run *run, uint64_t size, struct whereabouts *whereabouts)
{
    if (run->piece.kind == PIECE_MEMORY || run->piece.kind == PIECE_NUMBER)
        run->piece.number = pop(run);
    if (run->piece.kind == PIECE_BYTES && run->piece.size < size)
        give_up(run);
    run->piece.size = size;
    if (whereabouts->count < DEBUG_MAX_PIECES)
        whereabouts->pieces[whereabouts->count++] = run->piece;
    run->piece = (struct piece){.kind = PIECE_MEMORY};
    run->height = 0;
    run->is_typed = false;
}

/* The index of the operation that a branch leads to; `count` for the end. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
    uint64_t offset = branch->offset + BRANCH_BYTES + (int16_t)branch->number;
    struct {
        const Dwarf_Op *items;
        size_t count;
    } all = {operations, count};
    size_t index = COUNT_BELOW(all, offset, offset);
    return index < count && operations[index].offset == offset ? index : count;
}

/* Go writes an expression as a plain block, which libdw takes only before DWARF 4. A short one has
 * the same bytes in the newer form. */
static void mend_form(Dwarf_Attribute *attribute)
{
    Dwarf_Block block;
    if (attribute->form == DW_FORM_block1 && dwarf_formblock(attribute, &block) == 0 &&
        block.length <= INT8_MAX)
        attribute->form = DW_FORM_exprloc;
}

void debug_evaluate(const struct evaluation *evaluation, Dwarf_Attribute *attribute,
                    struct whereabouts *whereabouts)
{
    Dwarf_Op *operations;
    size_t count = 0, next = 0;
    if (!attribute)
        return;
    mend_form(attribute);
    if (dwarf_getlocation_addr(attribute, evaluation->activation->address, &operations, &count,
                               1) != 1)
        return;
    struct run run = {evaluation, attribute, .piece.kind = PIECE_MEMORY};
    for (unsigned steps = 0; next < count && steps < STEPS_MAX; steps++) {
        const Dwarf_Op *operation = &operations[next++];
        if (operation->atom == DW_OP_bit_piece)
            return;
        if (operation->atom == DW_OP_piece)
            end_piece(&run, operation->number, whereabouts);
        else if (run.piece.kind == PIECE_MISSING)
            continue;
        else if (run.is_typed && operation->atom != DW_OP_stack_value)
            give_up(&run);
        else if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra)
            next = operation->atom == DW_OP_skip || pop(&run)
                       ? branch_target(operations, count, operation)
                       : next;
        else if (!describe(&run, operation) && !fetch(&run, operation) && !combine(&run, operation))
            rearrange(&run, operation);
    }
    if (!whereabouts->count && next >= count)
        end_piece(&run, whereabouts->type ? whereabouts->type->size : 0, whereabouts);
}

bool debug_evaluate_number(const struct evaluation *evaluation, Dwarf_Attribute *attribute,
                           uint64_t *number)
{
    struct whereabouts where = {0};
    debug_evaluate(evaluation, attribute, &where);
    *number = where.pieces->number;
    if (where.pieces->kind == PIECE_REGISTER)
        return evaluation->activation->read_register(evaluation->activation, (unsigned)*number,
                                                     evaluation->debug->isa->word_bytes, number);
    return where.pieces->kind == PIECE_MEMORY || where.pieces->kind == PIECE_NUMBER;
}
