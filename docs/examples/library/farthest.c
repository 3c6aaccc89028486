/* An analysis of one's own, with libqsim: counts a trace's loads and stores, and finds the store
 * that lands farthest from the one before it.
 *
 *     cc -O2 -o farthest farthest.c $(pkg-config --cflags --libs qsim)
 *     ./farthest run.trc
 */
#include <inttypes.h>
#include <stdio.h>

#include <qsim.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: farthest TRACE\n", stderr);
        return 2;
    }
    struct qsim_reader *reader = qsim_open(argv[1]);
    uint64_t loads = 0, stores = 0, last = 0, farthest = 0, event = 0;
    for (const struct qsim_record *record; (record = qsim_next(reader));) {
        loads += record->access == QSIM_ACCESS_LOAD;
        if (record->access != QSIM_ACCESS_STORE)
            continue;
        uint64_t distance =
            record->address > last ? record->address - last : last - record->address;
        if (stores++ && distance > farthest) {
            farthest = distance;
            event = record->event;
        }
        last = record->address;
    }
    if (!qsim_error(reader))
        printf("%" PRIu64 " loads, %" PRIu64 " stores\n", loads, stores);

    const struct qsim_place *place;
    if (farthest && qsim_seek(reader, event, 1) && qsim_next(reader) &&
        (place = qsim_locate(reader)))
        printf("%" PRIu64 " bytes at event %" PRIu64 " in %s: %s\n", farthest, event,
               place->procedure, place->assembly);

    const char *error = qsim_error(reader);
    if (error)
        fprintf(stderr, "farthest: %s\n", error);
    qsim_close(reader);
    return error ? 1 : 0;
}
