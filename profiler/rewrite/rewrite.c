/* The steps of rewriting, and where the new segments go. They lie below the program if they fit
 * there, so that its heap stays where it was. */
#include "profiler/rewrite/rewrite.h"

#include <limits.h>
#include <stdio.h>

#include "profiler/rewrite/cautions.h"
#include "profiler/rewrite/executable.h"
#include "profiler/rewrite/patch.h"
#include "profiler/rewrite/planner.h"
#include "profiler/rewrite/seal.h"
#include "sim/base/meter.h"
#include "sim/base/text.h"
#include "sim/container_format.h"

enum { LOWEST_ADDRESS = 1 << 16, USUAL_FLOOR = 1 << 20, HIGHEST_RECORD = 0x7f000000 };

struct job {
    const struct rewrite_options *options;
    struct program *program;
    struct plan plan;
    struct translation t;
    struct piece pieces[PIECES];
    guest_addr floor, ceiling, top; /* there is room between the first two, and from the last on */
};

static bool place_record(struct job *job, struct error *error)
{
    const struct program *program = job->program;
    uint64_t size = job->t.layout.size;
    job->ceiling = program->file.start & -RECORD_UNIT;
    job->top = ROUND_UP(program->file.end, RECORD_UNIT);
    if (job->ceiling < LOWEST_ADDRESS + RECORD_UNIT || !executable_has_room(program))
        return program_refuse(program, error,
                              "it leaves no room for new headers; link it at an address above 0x%x",
                              LOWEST_ADDRESS + RECORD_UNIT);
    job->pieces[PIECE_HEADERS].address = MIN(USUAL_FLOOR, job->ceiling - RECORD_UNIT);
    job->floor = job->pieces[PIECE_HEADERS].address + RECORD_UNIT;
    guest_addr *free_from = size <= job->ceiling - job->floor ? &job->floor : &job->top;
    job->t.record = job->pieces[PIECE_RECORD].address = *free_from;
    job->t.pool_address = job->pieces[PIECE_HEADERS].address + HEADERS_BYTES;
    *free_from += size;
    return *free_from <= HIGHEST_RECORD ||
           program_refuse(program, error, "it leaves no room for counters in the first 2 GB");
}

static void put_in_pool(struct job *job, enum pool_entry entry, uint64_t value)
{
    const struct isa *isa = job->program->isa;
    bytes_store(job->t.pool.data + (size_t)entry * POOL_STRIDE, isa->word_bytes, isa->big_endian,
                value);
}

static uint64_t code_bytes(const struct job *job)
{
    return job->t.as.flushed * INSN_BYTES;
}

static uint64_t text_bytes(const struct job *job)
{
    return job->program->text.end - job->program->text.start;
}

static void fill_code(struct job *job, uint64_t table_bytes)
{
    struct translation *t = &job->t;
    struct piece *piece = &job->pieces[PIECE_CODE];
    patch_write_tables(t, &piece->bytes);
    size_t gap = table_bytes - piece->bytes.size;
    memset(buffer_extend(&piece->bytes, gap), 0, gap);
    ARRAY_EACH (item, t->as.sections[SECTION_HOT].items)
        bytes_store(buffer_extend(&piece->bytes, INSN_BYTES), INSN_BYTES, t->as.isa->big_endian,
                    item->word);

    put_in_pool(job, POOL_FATAL, asm_address(&t->as, t->on_fatal));
    put_in_pool(job, POOL_STOP, asm_address(&t->as, t->on_stop));
    put_in_pool(job, POOL_EXIT, asm_address(&t->as, t->on_exit));
    put_in_pool(job, POOL_CODE, t->as.start);
    put_in_pool(job, POOL_CODE_SIZE, code_bytes(job));
    put_in_pool(job, POOL_WAYS_IN, piece->address);
    put_in_pool(job, POOL_REWINDS, piece->address + text_bytes(job));
    for (unsigned i = 0; i < SIGNAL_FRAMES && t->resumes[i]; i++)
        put_in_pool(job, POOL_RESUME + i, asm_address(&t->as, t->resumes[i]));
}

/* The code's tables come first in its segment, out of the way of jumps. */
static bool place_code(struct job *job, bool below)
{
    enum { CODE_ALIGNMENT = 64 };
    struct translation *t = &job->t;
    const struct span text = job->program->text;
    uint64_t table_bytes =
        (text_bytes(job) + code_bytes(job) / INSN_BYTES + CODE_ALIGNMENT) & -CODE_ALIGNMENT;
    uint64_t size = ROUND_UP(table_bytes + code_bytes(job), RECORD_UNIT);
    if (size > (below ? job->ceiling - job->floor : job->program->isa->user_size - job->top))
        return false;
    guest_addr address = job->pieces[PIECE_CODE].address = below ? job->ceiling - size : job->top;
    if (!asm_place(&t->as, address + table_bytes, text.start, text.end) || !patch_old_text(t))
        return false;
    fill_code(job, table_bytes);
    return true;
}

static void fill_with_zeros(struct buffer *buffer, size_t size)
{
    memset(buffer_extend(buffer, size), 0, size);
}

/* The path is absolute if the folder can be found. */
static void put_path(const char *path, uint8_t *header)
{
    char *folder = alloc_printf("%.*s.", (int)(text_base_name(path) - path), path);
    char *found = realpath(folder, NULL);
    snprintf((char *)header + HEADER_PATH, SEAL_OF_HEADER - HEADER_PATH, "%s/%s",
             found ? found : folder, text_base_name(path));
    free(found);
    free(folder);
}

static void write_file(struct job *job, struct buffer *out)
{
    struct buffer plan = {0};
    patch_add_marks(&job->t, &job->plan);
    plan_encode(&job->plan, &plan);

    struct buffer *record = &job->pieces[PIECE_RECORD].bytes;
    fill_with_zeros(record, job->t.layout.size);
    memcpy(record->data, COUNTS_MAGIC, HEADER_VERSION);
    bytes_store(record->data + HEADER_VERSION, sizeof(uint32_t), false, PLAN_VERSION);
    bytes_store(record->data + HEADER_PLAN, sizeof(uint32_t), false,
                container_checksum(plan.data, plan.size));
    bytes_store(record->data + HEADER_SIZE, sizeof(uint64_t), false, record->size);
    put_path(job->options->output, record->data);
    seal_header(record->data);

    fill_with_zeros(&job->pieces[PIECE_HEADERS].bytes, HEADERS_BYTES);
    buffer_put(&job->pieces[PIECE_HEADERS].bytes, job->t.pool.data, job->t.pool.size);
    executable_write(job->program, job->pieces, asm_address(&job->t.as, job->t.startup), &plan,
                     out);
    buffer_clear(&plan);
}

static void clear_code(struct translation *t)
{
    assembler_clear(&t->as);
    buffer_clear(&t->pool);
    free(t->labels);
}

static bool write_code(struct job *job, bool has_islands, struct error *error)
{
    struct translation *t = &job->t;
    clear_code(t);
    t->as = (struct assembler){
        .isa = job->program->isa, .target = job->program->target, .has_islands = has_islands};
    t->labels = alloc_zeroed(t->survey->all.blocks.count, sizeof *t->labels);
    fill_with_zeros(&t->pool, (size_t)POOL_ENTRIES * POOL_STRIDE);
    char *fallback =
        alloc_printf("%.*s%s", NAME_MAX, text_base_name(job->options->output), COUNTS_SUFFIX);
    startup_write(t, fallback);
    free(fallback);
    runtime_write(t);
    asm_flush(&t->as);
    if (!translate_blocks(t, error))
        return false;
    if (has_islands)
        asm_add_island(&t->as);
    return true;
}

/* Without delay slots even the longest jump is short, and a large program needs islands. */
static bool write_and_place_code(struct job *job, struct error *error)
{
    if (!write_code(job, false, error))
        return false;
    if (place_code(job, true) || place_code(job, false))
        return true;
    if (!job->program->target->has_slots && write_code(job, true, error) && place_code(job, true))
        return true;
    return program_refuse(job->program, error,
                          "its new code, of %s bytes, finds no room that a jump reaches from the "
                          "old; --counters calls needs the least",
                          text_count(code_bytes(job)).text);
}

static bool run_job(struct job *job, struct rewritten *result, struct error *error)
{
    const struct rewrite_options *options = job->options;
    struct translation *t = &job->t;
    job->program = program_create(options->program, error);
    if (!job->program)
        return false;
    program_start_meter(job->program, options->meter);
    t->survey = survey_create(job->program, error);
    if (!t->survey || !survey_place_doors(t->survey, error))
        return false;
    cautions_find(t->survey, result);
    survey_find_live(t->survey);
    program_note_pass(job->program, SHARE_LIVE);
    if (!planner_make_plan(t->survey, options->mechanism, options->weights, &job->plan, error))
        return false;
    program_note_pass(job->program, SHARE_PLAN);

    const char *concurrency = planner_find_concurrency(t->survey);
    if (concurrency && options->threads == REWRITE_THREADS_AUTO)
        result->concurrency = alloc_string(concurrency);
    t->is_atomic = result->concurrency || options->threads == REWRITE_THREADS_YES;
    t->may_ask_for_handlers = planner_may_use_signals(t->survey);
    t->plan = &job->plan;
    t->layout = plan_layout(&job->plan);
    if (!place_record(job, error) || !write_and_place_code(job, error))
        return false;
    program_note_pass(job->program, SHARE_CODE);
    write_file(job, &result->file);
    result->blocks = job->plan.all.blocks.count;
    result->counters = job->plan.counter_count - 1;
    return true;
}

bool rewrite_program(const struct rewrite_options *options, struct rewritten *result,
                     struct error *error)
{
    struct job job = {.options = options};
    *result = (struct rewritten){0};
    bool done = run_job(&job, result, error);
    meter_stop(options->meter);
    for (enum piece_kind kind = 0; kind < PIECES; kind++)
        buffer_clear(&job.pieces[kind].bytes);
    clear_code(&job.t);
    plan_clear(&job.plan);
    survey_destroy(job.t.survey);
    program_destroy(job.program);
    return done;
}

void rewritten_clear(struct rewritten *result)
{
    buffer_clear(&result->file);
    free(result->concurrency);
    ARRAY_EACH (caution, result->cautions)
        free(*caution);
    ARRAY_CLEAR(result->cautions);
}
