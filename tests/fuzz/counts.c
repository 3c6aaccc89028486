/* A counts file, and the plan in the rewritten program that made it.
 *
 * The first piece is the plan. The file starts as sound records of it, full of zeros: two if that
 * piece's key is odd, and otherwise one. Each later piece is written over it, at its key. */
#include <assert.h>
#include <elf.h>

#include "profiler/rewrite/plan.h"
#include "sim/container_format.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/pieces.h"

enum { RECORD_BYTES_MOST = 64 * RECORD_UNIT };

/* For a little-endian host. */
static void write_program(const struct piece *plan)
{
    enum { ADDRESS = 0x400000 };
    struct front {
        Elf32_Ehdr header;
        Elf32_Phdr segments[2];
    } front = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_machine = EM_MIPS,
         .e_version = EV_CURRENT,
         .e_entry = ADDRESS,
         .e_phoff = sizeof front.header,
         .e_ehsize = sizeof front.header,
         .e_phentsize = sizeof front.segments[0],
         .e_phnum = COUNT_OF(front.segments)},
        {{PT_LOAD, .p_vaddr = ADDRESS, .p_filesz = sizeof front, .p_memsz = sizeof front},
         {PT_PLAN, .p_offset = sizeof front, .p_filesz = (Elf32_Word)plan->size}}};
    struct buffer file = {0};
    buffer_put(&file, &front, sizeof front);
    buffer_put(&file, plan->body, plan->size);
    fuzz_write_file("in", file.data, file.size);
    buffer_clear(&file);
}

static size_t record_size(const struct piece *piece)
{
    struct reader in = {.next = piece->body, .end = piece->body + piece->size};
    struct plan *plan = plan_create_from_bytes(&in);
    if (!plan)
        return RECORD_UNIT;
    uint64_t size = plan_layout(plan).size;
    plan_destroy(plan);
    return size <= RECORD_BYTES_MOST ? size : RECORD_UNIT;
}

static void write_counts(const struct piece *plan, struct reader *patches)
{
    size_t each = record_size(plan), size = plan->key % 2 ? 2 * each : each;
    assert(size);
    uint8_t *file = alloc_zeroed(size, 1);
    for (uint8_t *record = file; record < file + size; record += each) {
        memcpy(record, COUNTS_MAGIC, sizeof COUNTS_MAGIC);
        bytes_store(record + HEADER_VERSION, sizeof(uint32_t), false, PLAN_VERSION);
        bytes_store(record + HEADER_PLAN, sizeof(uint32_t), false,
                    container_checksum(plan->body, plan->size));
        bytes_store(record + HEADER_SIZE, sizeof(uint64_t), false, each);
    }
    for (struct piece patch; pieces_next(patches, &patch);)
        memcpy(file + patch.key % size, patch.body, MIN(patch.size, size - patch.key % size));
    fuzz_write_file("in.counts", file, size);
    free(file);
}

void fuzz_one(const uint8_t *data, size_t size)
{
    struct reader in = {.next = data, .end = data + size};
    struct piece plan;
    if (!pieces_next(&in, &plan))
        return;
    write_program(&plan);
    write_counts(&plan, &in);
    if (FUZZ_QSIM("report", "in.counts") != 0)
        return;
    FUZZ_QSIM("report", "in.counts", "--image", "in", "--format", "profile", "-o", "profile");
    FUZZ_QSIM("list", "profile", "--allprocs");
}
