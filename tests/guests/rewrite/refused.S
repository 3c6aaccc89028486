/* Programs that cannot be rewritten, one for each macro. */
#include "../exact/asm.h"
/* clang-format off */
begin __start
        la      $t0, victim
#if defined READS
        lw      $t1, ($t0)
#elif defined WRITES
        sw      $zero, 8($t0)
#elif defined DSP
        .word   0x041c0001              /* bposge32 */
#elif defined GO
        .pushsection .go.buildinfo, "aw"
        .word   0
        .popsection
#elif defined DIAMOND
1:      ll      $t1, ($sp)
        beqz    $t1, 2f
        nop
        addiu   $t1, 1
2:      sc      $t1, ($sp)
        beqz    $t1, 1b
        nop
#endif
        jalr    $t0
        nop
        exit    $zero
end __start

begin victim
        addiu   $v0, 1
        addiu   $v0, 2
        jr      $ra
        nop
end victim
