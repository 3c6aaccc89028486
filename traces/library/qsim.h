/* libqsim: reads the instructions and data addresses of a trace that `qsim --trace` recorded.
 *
 *     cc analysis.c $(pkg-config --cflags --libs qsim)
 *
 * Programs built against this header keep working with every later libqsim.so.1. Functions and
 * enumerators may be added, and so may fields at the end of a struct. That is why the library owns
 * every struct that it hands out.
 *
 * A reader belongs to one thread at a time. Any number may be open, also on one file. The library
 * starts threads of its own to decode ahead, and aborts if the host runs out of memory. */
#ifndef QSIM_H
#define QSIM_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QSIM_ALL UINT64_MAX

struct qsim_reader;

/* Never NULL: see qsim_error. */
struct qsim_reader *qsim_open(const char *path);
/* Takes NULL. */
void qsim_close(struct qsim_reader *reader);
/* NULL while all is well, and else what went wrong. A reader that has failed gives nothing more. */
const char *qsim_error(const struct qsim_reader *reader);

struct qsim_info {
    const char *command; /* that was run */
    const char *isa; /* "mips32el", "mips64eb", "alpha" and so on; a board's ends in "-system" */
    uint64_t first, end; /* the trace has the events from `first` to just before `end` */
    bool complete;       /* false if the file was cut short */
};

/* Lasts until the reader is closed. NULL if the file could not be opened. */
const struct qsim_info *qsim_get_info(const struct qsim_reader *reader);

enum qsim_access { QSIM_ACCESS_NONE, QSIM_ACCESS_LOAD, QSIM_ACCESS_STORE };
enum qsim_mode { QSIM_MODE_KERNEL, QSIM_MODE_SUPERVISOR, QSIM_MODE_USER };
enum qsim_flow {
    QSIM_FLOW_NEXT,
    QSIM_FLOW_JUMP,
    QSIM_FLOW_CALL,
    QSIM_FLOW_RETURN,
    QSIM_FLOW_SYSCALL
};

/* An instruction that completed. */
struct qsim_record {
    uint64_t event; /* how many came before it in the whole run */
    uint64_t pc;
    uint64_t address; /* of its data, or 0 */
    uint32_t word;
    uint8_t access;      /* enum qsim_access */
    uint8_t access_size; /* in bytes, or 0 */
    uint8_t flow;        /* enum qsim_flow */
    bool conditional;    /* a jump or call that may not be taken */

    uint32_t thread, process; /* their ids, as the guest knows them */
    uint32_t processor;
    uint32_t space; /* an address means the same wherever this is the same */

    /* Set on the record after which a jump, call or return takes effect: its delay slot if that
     * runs, and else itself. */
    uint64_t branch_pc; /* of that transfer, or 0 */
    bool taken;

    /* For a program, the physical addresses are the virtual ones and the mode is the user's. */
    uint8_t mode; /* enum qsim_mode */
    uint8_t asid; /* a board's; its `space` is always 0 */
    uint64_t physical_pc;
    uint64_t physical_address; /* of its data, in memory or a device; or 0 */
};

/* The next record, which lasts until the next call. NULL at the end, and on an error. */
const struct qsim_record *qsim_next(struct qsim_reader *reader);
/* Makes qsim_next give at most `count` records, which may be QSIM_ALL, from event `from` on. It
 * takes about as long wherever that is. Returns false on an error. */
bool qsim_seek(struct qsim_reader *reader, uint64_t from, uint64_t count);

/* The strings come from the traced program, and may hold any bytes. */
struct qsim_place {
    const char *image; /* the path of the program or library */
    uint64_t address;  /* in the image, as objdump shows it */
    const char *procedure;
    const char *file; /* NULL without line information */
    uint32_t line;
    const char *assembly;
};

/* About the record that qsim_next has just given. NULL if it gave none, and on an error. The struct
 * and `assembly` last until the next call of this function, and the other strings until the reader
 * is closed. */
const struct qsim_place *qsim_locate(struct qsim_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
