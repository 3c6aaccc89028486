/* Runs ACCESS on the address ADDRESS in $t0, as the sixth instruction and in the slot of a taken
 * branch. It exits with 42 if the branch is kept and the slot runs once. */
#include "asm.h"

        .section .rodata
        .globl  constant
constant:
        .word   7
        .data
        .globl  variable
variable:
        .word   40

begin __start
        lui     $t0, %hi(ADDRESS)
        addiu   $t0, %lo(ADDRESS)
        li      $t1, 40
        li      $s0, 2
        bnez    $s0, 1f
        ACCESS  $t1, ($t0)
        li      $s0, 100
1:      addu    $s0, $t1
        exit    $s0
end __start
