/* Stores into the block that is running: ahead of the store, behind it, from a delay slot, and to
 * turn an addition into a branch. Exits with 55 + 45 + 2 * 45 + 5 = 195. */
#include "asm.h"

        .section .rewritten, "awx"
        .globl  __start
        .type   __start, @function
__start:
        move    $s0, $zero              # the sum
        li      $s1, 1                  # the round, 1 to 10
        la      $s2, ahead
        lui     $s3, 0x2610             # addiu $s0, $s0, 0

behind: addiu   $s0, $s0, 0             # adds the round before
        or      $t0, $s3, $s1
        sw      $t0, ($s2)
        sw      $t0, -16($s2)
ahead:  addiu   $s0, $s0, 0             # adds this round
        sw      $s1, %lo(data - ahead)($s2)  # data on the same page
        addiu   $t1, $s1, -1
        sll     $t1, 1
        or      $t1, $s3
        b       1f
        sw      $t1, %lo(1f - ahead)($s2)
1:      addiu   $s0, $s0, 0             # adds twice the round before

        andi    $t1, $s1, 1
        ori     $t2, $s3, 0
        li      $t3, 0x10000002         # b . + 12
        movn    $t2, $t3, $t1
        sw      $t2, %lo(1f - ahead)($s2)
1:      nop
        nop
        addiu   $s0, $s0, 1             # in even rounds
        sltiu   $t1, $s1, 10
        bnez    $t1, behind
        addiu   $s1, 1
        exit    $s0
data:   .word   0
end __start
