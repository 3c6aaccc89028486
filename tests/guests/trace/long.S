/* Runs for several stretches. After 3 instructions, round I has 13, and the second of them stores
 * to 4 * (I % 1024) bytes past `cells`. */
#include "../exact/asm.h"

        .lcomm  cells, 4096

begin __start
        la      $s0, cells
        move    $s1, $zero
round:  addu    $t0, $s0, $t1
        sw      $s1, ($t0)
        addiu   $s1, 1
        andi    $t1, $s1, 1023
        sll     $t1, 2
        .rept   6
        nop
        .endr
        b       round
        nop
end __start
