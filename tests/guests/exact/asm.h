/* What the assembly guests share. Their delay slots are written out. */
/* clang-format off */
#include <asm/unistd.h>

        .set    noreorder

        .macro  begin name
        .text
        .globl  \name
        .type   \name, @function
\name:
        .endm

        .macro  end name
        .size   \name, . - \name
        .endm

        /* Three instructions. */
        .macro  exit status
        move    $a0, \status
        li      $v0, __NR_exit
        syscall
        .endm
