/* Transfers in a page's last word, whose slots lie on the next page; a block that runs across a
 * page's end; and blocks longer than an engine makes them. */
#include "asm.h"

        .data
cell:   .word   0

        .macro  last_word
        b       9f
        nop
        .balign 4096
        .space  4096 - 12
9:      addiu   $s1, 1
        andi    $t0, $s0, 1
        .endm

begin __start
        li      $s0, 9
        move    $s1, $zero
        la      $s2, cell
loop:   last_word
        beqz    $t0, 1f
        sw      $s1, ($s2)
        addiu   $s1, 2
1:      last_word
        bnezl   $t0, 1f
        lw      $t1, ($s2)
        addiu   $s1, 3
1:      last_word
        jal     leaf
        addiu   $s1, 1
        last_word
        .rept   700
        lw      $t1, ($s2)
        .endr
        .irp    length, 126, 127, 128, 511
        bltz    $s0, loop
        nop
        .rept   \length
        addiu   $t1, 1
        .endr
        .endr
        bnez    $s0, loop
        addiu   $s0, -1
        exit    $s1
end __start

begin leaf
        last_word
        jr      $ra
        lw      $t1, ($s2)
end leaf
