/* records TRACE [FROM COUNT]
 *
 * Prints all that the public library says of each record, a line for each. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "traces/library/qsim.h"

static void print(const struct qsim_record *record, const struct qsim_place *place)
{
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %u %u %u %u %d %" PRIu64 " %d ", record->event,
           record->pc, record->address, record->word, record->access, record->access_size,
           record->flow, record->conditional, record->branch_pc, record->taken);
    printf("%u %u %" PRIu64 " %" PRIu64 " ", record->mode, record->asid, record->physical_pc,
           record->physical_address);
    printf("%u %u %u %u %" PRIu64 " %u %s\n", record->thread, record->process, record->processor,
           record->space, place->address, place->line, place->procedure);
}

int main(int argc, char **argv)
{
    enum { DECIMAL = 10 };
    struct qsim_reader *reader = qsim_open(argv[1]);
    if (argc > 3) {
        qsim_next(reader); /* so that the seek has something to forget */
        qsim_seek(reader, strtoull(argv[2], NULL, DECIMAL), strtoull(argv[3], NULL, DECIMAL));
    }
    const struct qsim_info *info = qsim_get_info(reader);
    if (info)
        printf("%s %" PRIu64 " %" PRIu64 " %d\n", info->isa, info->first, info->end,
               info->complete);
    const struct qsim_record *record;
    const struct qsim_place *place;
    while ((record = qsim_next(reader)) && (place = qsim_locate(reader)))
        print(record, place);
    bool failed = qsim_error(reader) || qsim_next(reader) || qsim_locate(reader);
    if (qsim_error(reader))
        fprintf(stderr, "%s\n", qsim_error(reader));
    qsim_close(reader);
    return failed;
}
