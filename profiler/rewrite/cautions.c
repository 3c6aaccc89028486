/* What may go wrong with a program that is rewritten all the same, since it mostly does not. */
#include "profiler/rewrite/cautions.h"

#include <inttypes.h>

#include "sim/base/text.h"

/* Whether only its looks say that it is code, and a pointer may lead a reader to it. */
static bool is_guessed(const struct survey *survey, const struct block *block)
{
    const struct spot *spot = spot_of(survey, block);
    const struct program *program = survey->program;
    unsigned flags = word_of(survey, block, 0)->flags;
    return spot->is_code && flags & WORD_TAKEN && !(flags & (WORD_DESCRIBED | WORD_FUNCTION)) &&
           !spot->follows_code && !spot->before && block->start != program->init &&
           block->start != program->fini && !procedure_is_linkage_table(block->region->procedure);
}

static char *check_guesses(const struct survey *survey)
{
    const struct block *first = NULL;
    ARRAY_EACH (block, survey->all.blocks)
        if (!first && is_guessed(survey, *block))
            first = *block;
    if (!first)
        return NULL;
    return alloc_printf("no symbol says what lies at 0x%" PRIx64 ", so code was told from data by "
                        "its looks; compare the output with the original's once, or rewrite a "
                        "build that has all its symbols",
                        block_place(first, 0).address);
}

static char *check_bounds(const struct survey *survey)
{
    ARRAY_EACH (part, survey->parts)
        if ((*part)->takes_start && (*part)->takes_end)
            return alloc_string("it takes the addresses of the start and end of its code; if that "
                                "is for a checksum, the sum will differ");
    return NULL;
}

static bool transfers(const struct survey *survey, struct span span)
{
    for (guest_addr at = span.start; at < span.end && program_has_code(survey->program, at);
         at += INSN_BYTES) {
        struct insn insn;
        uint32_t word = (uint32_t)program_load(survey->program, at, INSN_BYTES);
        survey->isa->decode(survey->isa, word, at, &insn);
        if (insn_transfers(&insn) || insn.flow == FLOW_SYSCALL)
            return true;
    }
    return false;
}

/* Where control only runs on, only a signal's handler can throw. */
static char *check_exceptions(const struct survey *survey)
{
    struct unwinding unwinding = program_read_unwinding(survey->program);
    bool expects_throw = false;
    ARRAY_EACH (site, unwinding.sites)
        expects_throw = expects_throw || (site->guarded.start < site->guarded.end &&
                                          !transfers(survey, site->guarded));
    ARRAY_CLEAR(unwinding.functions);
    ARRAY_CLEAR(unwinding.sites);
    if (!expects_throw)
        return NULL;
    return alloc_string("it was built to catch exceptions from signal handlers, as by "
                        "-fnon-call-exceptions; one that is thrown there will end the program");
}

static char *check_cancellation(const struct survey *survey)
{
    ARRAY_EACH (name, survey->program->import_names)
        if (strcmp(*name, "pthread_setcanceltype") == 0)
            return alloc_string("it uses pthread_setcanceltype; a thread that is cancelled "
                                "asynchronously will run no destructors, and the counts along its "
                                "last path will be off by one");
    return NULL;
}

void cautions_find(const struct survey *survey, struct rewritten *result)
{
    static char *(*const checks[])(const struct survey *) = {check_guesses, check_bounds,
                                                             check_exceptions, check_cancellation};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        char *caution = checks[i](survey);
        if (caution)
            ARRAY_PUSH(result->cautions, caution);
    }
}
