/* Hand-written MIPS that no compiler would produce. It prints one line, and its exit status is a
 * sum over all that it read and computed. */
#include "../exact/asm.h"
/* clang-format off */
        .set    noat

begin __start
        move    $s0, $zero
        jal     sum_lookalike
        nop
        jal     add_inline
        nop
        .word   0x24020007              /* an argument, which is also `li v0,7` */
        bal     1f
        nop
        .word   0x03e00008, 0           /* `jr ra` and its slot */
1:      lw      $t0, 0($ra)
        addu    $s0, $t0

        li      $s1, 40
2:      andi    $a0, $s1, 3
        jal     switch_in_text
        nop
        andi    $a0, $s1, 7
        jal     unrolled
        addiu   $s1, -1
        addiu   $t0, $s1, -20
        bgezal  $t0, leaf
        addiu   $s0, 3
        la      $t9, leaf
        jalr    $t9
        move    $t9, $zero              /* the slot changes the target's register */
        la      $t1, other_link
        jalr    $t2, $t1
        nop
        jal     all_busy
        nop
        jal     exchange
        move    $a0, $s1
        li      $at, 5                  /* lives through the call */
        jal     leaf
        nop
        addu    $s0, $at
        bnez    $s1, 2b
        nop

        jal     far
        nop
        li      $a0, 1
        la      $a1, message
        li      $a2, 8
        li      $v0, __NR_write
        syscall
        andi    $s0, 127
        exit    $s0
message: .ascii "  $$ ok\n"
end __start

begin sum_lookalike
        la      $t0, lookalike
        addip   $t1, $t0, 16
1:      lw      $t2, ($t0)
        addip   $t0, 4
        srl     $t3, $t2, 21
        addu    $s0, $t3
        bne     $t0, $t1, 1b
        addu    $s0, $t2
        jr      $ra
        nop
end sum_lookalike

/* Data that is a perfect procedure. */
lookalike:
        addiu   $v0, $zero, 1
        addu    $v0, $a0
        jr      $ra
        addiu   $v1, $v0, 9

begin add_inline
        lw      $t0, ($ra)
        addu    $s0, $t0
        addip   $ra, 4
        jr      $ra
        nop
end add_inline

/* Its cases are one instruction apart. */
begin switch_in_text
        la      $t0, 5f
        li      $t1, PTR_BYTES
        mul     $t1, $a0
        addp    $t0, $t1
        lp      $t0, ($t0)
        jr      $t0
        nop
        .balign 8
5:      PTR     1f, 2f, 3f, 4f
1:      addiu   $s0, 1
2:      addiu   $s0, 2
3:      addiu   $s0, 4
4:      jr      $ra
        addiu   $s0, 8
end switch_in_text

begin unrolled
        la      $t0, 1f
        sll     $a0, 2
        addp    $t0, $a0
        jr      $t0
        nop
1:      .rept   8
        addiu   $s0, 1
        .endr
        jr      $ra
        nop
end unrolled

begin leaf
        jr      $ra
        addiu   $s0, 1
end leaf

begin other_link
        jr      $t2
        addiu   $s0, 2
end other_link

/* Reads every register in a loop, so that none is free for a counter. */
begin all_busy
        li      $at, 3
1:      .irp    r, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,18,19,20,21,22,23,24,25,26,27,28,30
        addiu   $\r, 0
        .endr
        addiu   $at, -1
        bnez    $at, 1b
        addu    $s0, $at
        jr      $ra
        nop
end all_busy

begin exchange
        la      $t0, cell
1:      ll      $t1, ($t0)
        andi    $t2, $a0, 1
        beqz    $t2, 2f
        move    $t2, $a0
        sc      $t2, ($t0)
        beqz    $t2, 1b
        nop
2:      jr      $ra
        addu    $s0, $t1
end exchange

/* Its loop spans nearly all that a branch reaches, and grows when it is translated. */
begin far
        li      $t0, 3
1:      addiu   $t0, -1
        beqz    $t0, 3f
        nop
        .rept   10000
        bnez    $t0, 2f
        addiu   $s0, 1
        addiu   $s0, 2
2:
        .endr
        bnez    $t0, 1b
        nop
3:      jr      $ra
        nop
end far

        .data
cell:   .word   0
