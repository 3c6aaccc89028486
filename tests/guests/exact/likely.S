/* Branch-likely in loops, with loads and stores in the slots, and conditional calls. */
#include "asm.h"

        .data
cell:   .word   0

begin __start
        la      $s0, cell
        li      $s1, 50
        move    $s2, $zero
loop:   andi    $t0, $s1, 3
        beql    $t0, $zero, 1f
        sw      $s1, ($s0)
        addiu   $s2, 1
1:      bgtzl   $t0, 2f                 # both outcomes lead to the same place
        lw      $t1, ($s0)
2:      addiu   $t0, -2
        bltzall $t0, leaf
        addiu   $s2, 2
        bgezal  $t0, leaf
        addiu   $s2, 1
        beqz    $t0, 3f                 # the same, with a slot that always runs
        nop
3:      bal     4f                      # reads the pc, and is no call
        nop
4:      bnel    $s1, $zero, loop
        addiu   $s1, -1
        andi    $s2, 63
        exit    $s2
end __start

begin leaf
        jr      $ra
        lw      $t1, ($s0)
end leaf
