/* Finds data in the text by what the program does with its address: a word that is loaded, stored
 * or printed through it must not become a door or a trap. */
#include <fnmatch.h>

#include "profiler/rewrite/survey.h"

enum { MAX_STEPS = 160, MAX_POINTERS = 8 };

/* Functions of libraries that read through some of their arguments, which are given by bit. */
static const struct {
    const char *pattern;
    unsigned arguments;
} readers[] = {
    {"*memcpy*", 2}, {"*memmove*", 2}, {"memcmp", 3},  {"bcmp", 3},    {"bcopy", 1},  {"memchr", 1},
    {"*strcpy*", 2}, {"*strncpy*", 2}, {"strcmp", 3},  {"strncmp", 3}, {"strlen", 1}, {"write", 2},
    {"pwrite", 2},   {"pwrite64", 2},  {"send", 2},    {"fwrite", 1},  {"puts", 1},   {"fputs", 1},
    {"printf", 1},   {"crc32", 2},     {"adler32", 2},
};

struct pointer {
    uint8_t reg;
    bool is_exact; /* no unknown index has been added */
    guest_addr address;
    bool is_stored; /* it lies on the stack, at `offset` from the register */
    int64_t offset;
};

struct pointers {
    unsigned count;
    struct pointer items[MAX_POINTERS];
};

struct path {
    struct cursor at;
    struct pointers pointers;
};

struct walk {
    struct survey *survey;
    guest_addr link; /* the address followed, if it is a return address */
    unsigned steps;
    ARRAY(struct path) paths; /* breadth first */
};

static const struct pointer *pointer_in(const struct pointers *pointers, unsigned reg)
{
    for (unsigned i = 0; i < pointers->count; i++)
        if (pointers->items[i].reg == reg && !pointers->items[i].is_stored)
            return &pointers->items[i];
    return NULL;
}

/* Keeps those in these integer registers, and none in a temporary. */
static void keep_only(struct pointers *pointers, uint32_t registers)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < pointers->count; i++)
        if (pointers->items[i].reg < 8 * sizeof registers &&
            registers & register_bit(pointers->items[i].reg))
            pointers->items[kept++] = pointers->items[i];
    pointers->count = kept;
}

static void assign(struct pointers *pointers, uint8_t reg, const struct pointer *value)
{
    for (unsigned i = pointers->count; i-- > 0;)
        if (pointers->items[i].reg == reg)
            pointers->items[i] = pointers->items[--pointers->count];
    if (value && pointers->count < MAX_POINTERS)
        pointers->items[pointers->count++] =
            (struct pointer){.reg = reg, .is_exact = value->is_exact, .address = value->address};
}

/* The one on the stack that a load or store refers to, or NULL. */
static struct pointer *stored_at(struct pointers *pointers, const struct uop *uop)
{
    for (struct pointer *it = pointers->items; it < pointers->items + pointers->count; it++)
        if (it->is_stored && it->reg == uop->a && it->offset == uop->imm)
            return it;
    return NULL;
}

/* Code that is not optimised keeps every variable on the stack. */
static void store(const struct walk *walk, struct pointers *pointers, const struct uop *uop)
{
    const struct survey *survey = walk->survey;
    struct pointer *old = stored_at(pointers, uop);
    if (old)
        *old = pointers->items[--pointers->count];
    const struct pointer *value = pointer_in(pointers, uop->b);
    if (value && !walk->link && pointers->count < MAX_POINTERS &&
        (uop->a == survey->isa->sp || uop->a == survey->target->frame))
        pointers->items[pointers->count++] =
            (struct pointer){uop->a, value->is_exact, value->address, true, uop->imm};
}

static void flag_reference(struct walk *walk, const struct pointer *base, const struct uop *uop)
{
    unsigned exact = uop->code >= UOP_STORE ? WORD_READ | WORD_WRITTEN : WORD_READ;
    guest_addr start = base->address + (uint64_t)uop->imm;
    for (guest_addr at = start & -INSN_BYTES; at < start + uop->size; at += INSN_BYTES)
        survey_flag(walk->survey, at, WORD_DATA | (base->is_exact ? exact : 0));
}

/* False if the result is no pointer. */
static bool derive(const struct isa *isa, const struct uop *uop, const struct pointer *a,
                   const struct pointer *b, struct pointer *result)
{
    if (!a == !b)
        return false;
    *result = a ? *a : *b;
    uint8_t other = a ? uop->b : uop->a;
    if (uop->code == UOP_MOV ||
        ((uop->code == UOP_ADD || uop->code == UOP_OR) && other == isa->zero))
        return true;
    if (other == UOP_IMM &&
        (uop->code == UOP_ADD || uop->code == UOP_OR || (uop->code == UOP_AND && uop->imm < 0))) {
        result->address =
            uop_evaluate(uop->code, uop->size, result->address, (uint64_t)uop->imm, 0);
        return true;
    }
    result->is_exact = false;
    return uop->code == UOP_ADD;
}

static void run_uop(struct walk *walk, struct pointers *pointers, const struct uop *uop)
{
    const struct pointer *a = pointer_in(pointers, uop->a), *b = pointer_in(pointers, uop->b);
    struct pointer result;
    bool derives = uop->code <= UOP_LAST_PURE && derive(walk->survey->isa, uop, a, b, &result);
    if (a && uop->code > UOP_LAST_PURE && uop->code <= UOP_STORE_CONDITIONAL)
        flag_reference(walk, a, uop);
    if (a && uop->code == UOP_JUMP && a->is_exact && walk->link && a->address != walk->link)
        survey_flag(walk->survey, a->address, WORD_TAKEN);
    if (derives && uop->dst < UOP_FIRST_TEMP)
        survey_flag(walk->survey, walk->link, WORD_LINK_USED);
    if (uop->code == UOP_STORE)
        store(walk, pointers, uop);
    if ((uop->code == UOP_LOAD || uop->code == UOP_LOAD_SIGNED) && stored_at(pointers, uop)) {
        result = *stored_at(pointers, uop);
        derives = true;
    }
    assign(pointers, uop->dst, derives ? &result : NULL);
}

static void run_insn(struct walk *walk, struct pointers *pointers, struct cursor at)
{
    const struct isa *isa = walk->survey->isa;
    const struct word *word = word_of(walk->survey, at.block, at.index);
    struct pointers used = *pointers;
    keep_only(&used, word->uses);
    /* A constant is followed from where it is made. */
    if (!used.count || word->flags & WORD_CONSTANT) {
        keep_only(pointers, ~word->defines);
        return;
    }
    struct uop uops[UOP_MAX];
    unsigned count =
        isa->lift(isa, &at.block->insns[at.index], block_address(at.block, at.index), uops);
    for (unsigned i = 0; i < count; i++)
        run_uop(walk, pointers, &uops[i]);
    keep_only(pointers, UINT32_MAX);
}

static void flag_output(struct walk *walk, const struct path *path)
{
    const struct abi *abi = walk->survey->program->abi;
    const struct spot *spot = spot_of(walk->survey, path->at.block);
    const struct pointer *buffer = pointer_in(&path->pointers, abi->argument_registers[1]);
    const char *name = abi_syscall(abi, spot->constant).name;
    if (buffer && spot->origin == ORIGIN_CONSTANT && name && strcmp(name, "write") == 0)
        survey_flag(walk->survey, buffer->address & -INSN_BYTES, WORD_DATA);
}

static void flag_arguments(struct walk *walk, const struct path *path)
{
    const struct program *program = walk->survey->program;
    const char *name = program->import_names.items[spot_of(walk->survey, path->at.block)->constant];
    for (unsigned i = 0; i < program->abi->argument_register_count; i++) {
        const struct pointer *argument =
            pointer_in(&path->pointers, program->abi->argument_registers[i]);
        for (size_t k = 0; argument && k < COUNT_OF(readers); k++)
            if (readers[k].arguments >> i & 1 && fnmatch(readers[k].pattern, name, 0) == 0)
                flag_reference(walk, argument, &(struct uop){.code = UOP_LOAD, .size = 1});
    }
}

/* A procedure's own address serves it only to find its global offset table. */
static void add_path(struct walk *walk, struct block *block, const struct pointers *pointers)
{
    struct path path = {{block, 0}, *pointers};
    const struct pointer *callee = pointer_in(pointers, walk->survey->target->callee);
    if (block && callee && callee->address == block->start)
        assign(&path.pointers, callee->reg, NULL);
    /* Nothing here knows when a loop ends, so only its first round is followed. */
    ARRAY_EACH (known, walk->paths)
        path.pointers.count = known->at.block == block ? 0 : path.pointers.count;
    if (block && path.pointers.count)
        ARRAY_PUSH(walk->paths, path);
}

/* What follows a call that never returns is there for some other reason. */
static bool surely_resumes(const struct survey *survey, const struct block *block)
{
    const struct block *resume = block->resume;
    return resume && !spot_of(survey, resume)->predecessors && !block_starts_procedure(resume) &&
           !(word_of(survey, resume, 0)->flags & (WORD_TAKEN | WORD_PAD));
}

static void follow_path(struct walk *walk, struct path path)
{
    struct block *block = path.at.block;
    for (; path.at.index < block->length && path.pointers.count; path.at.index++, walk->steps++) {
        if (path.at.index == block->length - 1 && block->edges[0].annuls)
            add_path(walk, block->edges[0].to, &path.pointers);
        run_insn(walk, &path.pointers, path.at);
    }
    if (block_enters_kernel(block))
        flag_output(walk, &path);
    const struct spot *spot = spot_of(walk->survey, block);
    if (block_is_indirect(block) && spot->origin == ORIGIN_IMPORT)
        flag_arguments(walk, &path);
    if (block_is_indirect(block) && spot->origin == ORIGIN_CONSTANT)
        add_path(walk, survey_block_at(walk->survey, spot->constant), &path.pointers);
    for (unsigned i = block->edges[0].annuls; i < block->edge_count; i++)
        add_path(walk, block->edges[i].to, &path.pointers);
    keep_only(&path.pointers, walk->survey->target->preserved);
    if (surely_resumes(walk->survey, block))
        add_path(walk, block->resume, &path.pointers);
}

void survey_follow_pointer(struct survey *survey, struct cursor from, unsigned reg,
                           guest_addr address)
{
    struct walk walk = {.survey = survey,
                        .link = insn_transfers(&from.block->insns[from.index]) ? address : 0};
    from.index++;
    ARRAY_PUSH(
        walk.paths,
        (struct path){from, {1, {{.reg = (uint8_t)reg, .is_exact = true, .address = address}}}});
    for (size_t i = 0; i < walk.paths.count && walk.steps < MAX_STEPS; i++)
        follow_path(&walk, walk.paths.items[i]);
    ARRAY_CLEAR(walk.paths);
}
