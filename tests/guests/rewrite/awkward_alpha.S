/* The counterpart of awkward.S for Alpha. */
/* clang-format off */
#include <asm/unistd.h>
        .set    noat
        .set    noreorder
        .text
        .globl  _start
_start: br      $29, 1f
1:      ldgp    $29, 0($29)
        clr     $9
        bsr     $26, sum_lookalike
        bsr     $26, add_inline
        .long   0x47e0f400              /* an argument, which is also `mov 7,v0` */
        br      $1, 1f
        .long   0x6bfa8001              /* `ret` */
1:      ldl     $2, 0($1)
        addq    $9, $2, $9

        lda     $10, 40
2:      and     $10, 3, $16
        bsr     $26, switch_in_text
        and     $10, 7, $16
        bsr     $26, unrolled
        subq    $10, 1, $10
        lda     $26, leaf
        jsr     $26, ($26)              /* links in the target's register */
        lda     $1, other_link
        jsr     $23, ($1)
        mov     $10, $16
        bsr     $26, exchange
        mov     5, $28                  /* lives through the call */
        bsr     $26, leaf
        addq    $9, $28, $9
        bne     $10, 2b

        mov     1, $16
        lda     $17, message
        mov     8, $18
        lda     $0, __NR_write
        callsys
        and     $9, 127, $16
        lda     $0, __NR_exit
        callsys
message: .ascii "  $$ ok\n"

sum_lookalike:
        lda     $1, lookalike
        addq    $1, 12, $2
1:      ldl     $3, 0($1)
        addq    $1, 4, $1
        addq    $9, $3, $9
        srl     $3, 21, $3
        addq    $9, $3, $9
        cmpeq   $1, $2, $3
        beq     $3, 1b
        ret

/* Data that is a perfect procedure. */
lookalike:
        mov     1, $0
        addq    $0, $16, $0
        ret

add_inline:
        ldl     $1, 0($26)
        addq    $9, $1, $9
        addq    $26, 4, $26
        ret

switch_in_text:
        lda     $1, 5f
        s4addq  $16, $1, $1
        ldl     $1, 0($1)
        addq    $1, $29, $1
        jmp     ($1)
5:      .irp    case, 1f, 2f, 3f, 4f
        .gprel32 \case
        .endr
1:      addq    $9, 1, $9
2:      addq    $9, 2, $9
3:      addq    $9, 4, $9
4:      ret

unrolled:
        lda     $1, 1f
        s4addq  $16, $1, $1
        jmp     ($1)
1:      .rept   8
        addq    $9, 1, $9
        .endr
        ret

leaf:   addq    $9, 1, $9
        ret

other_link:
        addq    $9, 2, $9
        ret     ($23)

exchange:
        lda     $1, cell
1:      ldq_l   $2, 0($1)
        blbc    $16, 2f
        mov     $16, $3
        stq_c   $3, 0($1)
        beq     $3, 1b
2:      addq    $9, $2, $9
        ret

        .data
cell:   .quad   0
