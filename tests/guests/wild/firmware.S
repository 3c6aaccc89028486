/* Runs the random words of the file CODE, in kernel mode or mapped in user mode. Each exception goes
 * on at the next word, with two registers from the file VALUES, and the timer gets it out of loops. */
/* clang-format off */
#define CODE_BYTES 0x4000
#define VALUE_BYTES 0x1000
#define USER_MODE 0x10
#define CHOSEN_STATUS 0x34000000 /* CU1, CU0 and FR */
#define USUAL_STATUS 0x8003      /* the timer's interrupt, EXL and IE */

        .set    noreorder
        .set    noat

        .macro  vectors
        .rept   128
        la      $k0, handler
        jr      $k0
         nop
        .endr
        .endm

        .section .flash, "ax"
        vectors

        .text
        .globl  __start
        .balign 4096
base:   vectors

__start:
handler:
        la      $k0, base
        mtc0    $k0, $15, 1             /* EBase */
        lw      $k1, %lo(dice - base)($k0)
        li      $at, 69069
        mul     $k1, $k1, $at
        addiu   $k1, 1
        sw      $k1, %lo(dice - base)($k0)
        srl     $k1, 8

        mfc0    $k0, $13                /* Cause */
        andi    $k0, 0x7c
        mfc0    $at, $14                /* EPC */
        movz    $at, $k1, $k0
        addiu   $at, 4
        andi    $at, CODE_BYTES - 4
        li      $t8, CHOSEN_STATUS
        sll     $k0, $k1, 8
        and     $t8, $k0
        ori     $t8, USUAL_STATUS
        la      $k0, code
        andi    $t9, $k1, 0x7000
        bnez    $t9, 1f
         ext    $t9, $k0, 6, 23

        ori     $t9, 7                  /* dirty, valid and global */
        mtc0    $t9, $2                 /* EntryLo0 */
        addiu   $t9, CODE_BYTES >> 6
        mtc0    $t9, $3                 /* EntryLo1 */
        li      $t9, 0x6000
        mtc0    $t9, $5                 /* PageMask */
        mtc0    $zero, $10              /* EntryHi */
        mtc0    $zero, $0               /* Index */
        tlbwi
        ori     $t8, USER_MODE
        move    $k0, $zero

1:      or      $at, $k0
        mtc0    $at, $14
        mtc0    $t8, $12                /* Status */
        mtc0    $zero, $13
        mfc0    $k0, $9                 /* Count */
        addiu   $k0, 200
        mtc0    $k0, $11                /* Compare */

        la      $k0, values
        andi    $at, $k1, VALUE_BYTES - 8
        addu    $k0, $at
        ext     $k1, $k1, 19, 5
        sll     $k1, 4
        la      $at, returns
        addu    $at, $k1
        jr      $at
         lw     $k1, 4($k0)

returns:
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        lw      $\n, 0($k0)
        move    $t8, $k1
        move    $t9, $k1
        eret
        .endr

dice:   .word   1
values: .incbin VALUES
        .balign CODE_BYTES
code:   .incbin CODE
