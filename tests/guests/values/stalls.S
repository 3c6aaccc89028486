/* Each line's comment gives its cycles in all, by the model of docs/isa.md. The loop runs 10 times.
 * The label `user` is also the target of an indirect jump, so blocks end between a load and its use. */
        .globl  __start, _start
#ifdef __alpha__
        .set    noreorder
        .set    noat
__start:
_start: lda     $9, 10                  /* 1 */
        br      $10, 1f                 /* 2: taken */
1:      lda     $10, 12($10)            /* 1: the address of `user` */
        jmp     ($10)                   /* 3 */
loop:   ldq     $1, 0($30)              /* 27: 9 times, with a stall of 2 */
user:   addq    $1, 1, $2               /* 10 */
        ldq     $3, 0($30)              /* 10: the next word does not use it */
        mulq    $2, $2, $2              /* 70 */
        subq    $9, 1, $9               /* 10 */
        bne     $9, loop                /* 19: taken 9 times */
        clr     $16                     /* 1 */
        lda     $0, 1                   /* 1 */
        callsys                         /* 1 */
#else
        .set    noreorder
__start:
_start: li      $16, 10                 /* 1 */
        bal     1f                      /* 2: taken */
        nop                             /* 1 */
1:      addiu   $17, $31, 16            /* 1: the address of `user` */
        jr      $17                     /* 3 */
        lw      $2, 0($29)              /* 1: the slot of a taken jump */
loop:   lw      $2, 0($2)               /* 18: 9 times, with a stall */
user:   addiu   $3, $2, 1               /* 10 */
        lw      $4, 0($29)              /* 10: the next word does not use it */
        mult    $3, $3                  /* 50 */
        beql    $16, $0, user           /* 20: never taken, so its slot is annulled */
        nop                             /* 0 */
        addiu   $16, $16, -1            /* 10 */
        move    $2, $29                 /* 10 */
        bnez    $16, loop               /* 19: taken 9 times */
        lw      $4, 0($29)              /* 11: it stalls only when the branch is not taken */
        xor     $4, $4, $4              /* 1 */
        li      $2, 4001                /* 1 */
        syscall                         /* 1 */
#endif
