/* Runs ACCESS on the address ADDRESS in $t0, as the sixth instruction (the tenth on MIPS64) and in
 * the slot of a taken branch. It exits with 42 if the branch is kept and the slot runs once. */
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
#if PTR_BYTES == 8
        lui     $t0, %highest(ADDRESS)
        daddiu  $t0, %higher(ADDRESS)
        dsll    $t0, 16
        daddiu  $t0, %hi(ADDRESS)
        dsll    $t0, 16
#else
        lui     $t0, %hi(ADDRESS)
#endif
        addip   $t0, %lo(ADDRESS)
        li      $t1, 40
        li      $s0, 2
        bnez    $s0, 1f
        ACCESS  $t1, ($t0)
        li      $s0, 100
1:      addu    $s0, $t1
        exit    $s0
end __start
