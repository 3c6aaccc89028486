/* Addresses that are hard to see from outside a block. */
#include "asm.h"

        .data
        .balign 8
ring:   PTR     ring + 2 * PTR_BYTES, 1, ring + 6 * PTR_BYTES, 2, ring, 3, ring + 4 * PTR_BYTES, 4
bytes:  .byte   3, 0, 5, 1, 7, 2, 4, 6
cells:  .space  256

begin __start
        la      $s0, ring
        la      $s1, bytes
        la      $s2, cells
        li      $s3, 40
        move    $s4, $zero

loop:   lp      $s0, ($s0)              # a pointer that is overwritten by its own load, thrice
        lp      $s0, ($s0)
        lp      $s0, ($s0)
        lp      $t0, PTR_BYTES($s0)
        addp    $t0, $t0, $s1           # an index that is loaded, used and lost
        lbu     $t0, ($t0)
        sll     $t1, $t0, 3
        addp    $t0, $t0, $s1
        lb      $t0, ($t0)
        addp    $t1, $t1, $s2
        sb      $t0, 1($t1)
        sh      $s3, 2($t1)
        lh      $t2, 2($t1)
        lhu     $t3, ($t1)
        lw      $zero, 4($t1)           # still a reference
        pref    0, 128($t1)             # no reference

        multu   $t0, $s3                # an address by way of HI and LO
        mflo    $t2
        andi    $t2, 0xf8
        ldxc1   $f0, $t2($s2)
        sdxc1   $f0, $t2($s2)
        mtc1    $t2, $f2                # and by way of the FPU
        mfc1    $t3, $f2
        addp    $t3, $t3, $s2
        lwc1    $f4, 4($t3)
        swc1    $f4, ($t3)
        ldc1    $f6, ($t3)
        sdc1    $f6, ($t3)

        andi    $a1, $s3, 1             # and by a conditional move
        move    $a2, $s1
        movn    $a2, $s2, $a1
        beqz    $a1, 1f
        lw      $a2, ($a2)              # in a slot, on both edges
        stp     $s0, 200($s2)           # a pointer that goes through memory
        lp      $a3, 200($s2)
        lp      $a3, PTR_BYTES($a3)
        addu    $s4, $s4, $a3
1:      addiu   $s3, -1
        bnez    $s3, loop
        lp      $s0, ($s0)              # a slot that overwrites its base
        exit    $s4
end __start
