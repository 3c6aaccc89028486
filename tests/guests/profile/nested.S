/* Counts that are the same on every ISA. Each comment says how often its line runs, and a line that
 * transfers control is two instructions. */
#include <asm/unistd.h>

#ifndef SPINS
#define SPINS 30000
#endif

/* clang-format off */
#ifdef PAD /* so many nops make each round longer */
#define PADDING ; .rept PAD; nop; .endr
#else
#define PADDING
#endif

#ifdef __alpha__
#define START _start
#define SET(register, value) lda register, value($31)
#define DOWN(register) subq register, 1, register
#define COPY(to, from) mov from, to
#define LOOP(register, label) nop; bne register, label
#define CALL(label) nop; bsr $26, label
#define RETURN nop; ret
#define EXIT SET($16, 0); SET($0, __NR_exit); callsys
#define LINK $26
#else
#define START __start
#define SET(register, value) li register, value
#define DOWN(register) addiu register, register, -1
#define COPY(to, from) move to, from
#define LOOP(register, label) bnez register, label; nop
#define CALL(label) bal label; nop
#define RETURN jr $31; nop
#define EXIT SET($4, 0); SET($2, __NR_exit); syscall
#define LINK $31
#endif
#define FUNCTION(name) .globl name; .type name, @function; name:

        .set    noreorder
        .text
FUNCTION(START)
        SET($9, 3)              /* 1 */
1:      CALL(outer)             /* 3 */
        DOWN($9)                /* 3 */
        LOOP($9, 1b)            /* 3 */
        EXIT                    /* 1 */

FUNCTION(outer)
        COPY($10, LINK)         /* 3 */
        CALL(spin)              /* 3 */
        CALL(spin)              /* 3 */
        COPY(LINK, $10)         /* 3 */
        RETURN                  /* 3 */

FUNCTION(idle)
1:      LOOP($11, 1b)           /* 0 */
        RETURN                  /* 0 */

FUNCTION(spin)
        SET($11, SPINS)         /* 6 */
1:      DOWN($11) PADDING       /* 180000 */
        LOOP($11, 1b)           /* 180000 */
        RETURN                  /* 6 */
