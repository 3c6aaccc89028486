/* Three loops of ROUNDS rounds, whose pointers come from memory. With CHASE, a fourth follows a
 * list, so that no address of it can be computed. */
#include "../exact/asm.h"

        .data
from:   PTR     cells
to:     PTR     cells + 4 * ROUNDS
ring:   PTR     ring
        .lcomm  cells, 8 * ROUNDS

begin __start
        lp      $a0, from
        lp      $a1, to
        move    $a2, $a1
copy:   lw      $t0, ($a0)              # two pointers, and a branch in the body
        addip   $a0, 4
        bltz    $t0, 1f
        addip   $a1, 4
        sw      $t0, -4($a1)
1:      bne     $a0, $a2, copy
        nop

        lp      $a0, from
        li      $t1, ROUNDS - 1
index:  sll     $t2, $t1, 2             # a scaled index, going down
        addp    $t2, $a0
        sw      $t1, ($t2)
        bnez    $t1, index
        addiu   $t1, -1

        lp      $a0, from
        li      $t1, ROUNDS - 1
wrap:   andi    $t2, $t1, 15            # a masked index, and the stack
        addp    $t2, $a0
        lb      $t0, ($t2)
        sw      $t0, -4($sp)
        bnez    $t1, wrap
        addiu   $t1, -1

#ifdef CHASE
        la      $a0, ring
        li      $t1, ROUNDS - 1
chase:  lp      $a0, ($a0)
        bnez    $t1, chase
        addiu   $t1, -1
#endif
        exit    $zero
end __start
