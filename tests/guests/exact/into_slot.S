/* Instructions that run both as a delay slot and as a branch's target. */
#include "asm.h"

begin __start
        li      $s0, 30
        move    $s1, $zero
        la      $s2, late
loop:   andi    $t0, $s0, 1
        bnez    $t0, plain
        andi    $t0, $s0, 2
        bnez    $t0, 1f
plain:  addiu   $s1, 1
        andi    $t0, $s0, 4
        bnez    $t0, annulled
        nop
1:      beql    $t0, $zero, 2f
annulled:
        addiu   $s1, 2
2:      li      $t1, 7
        bne     $s0, $t1, 3f
        nop
        jr      $s2                     # reaches a slot that has long been counted as one
        nop
3:      b       4f
late:   addiu   $s1, 3
        addiu   $s1, 1
4:      addiu   $s0, -1
        bnez    $s0, loop
        nop
        exit    $s1
end __start
