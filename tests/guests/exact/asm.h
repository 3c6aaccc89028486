/* What the assembly guests share. Their delay slots are written out. */
/* clang-format off */
#include <asm/unistd.h>

/* For what is as wide as a pointer. */
#if _MIPS_SZPTR == 64
#define PTR_BYTES 8
#define PTR     .dword
#define la      dla
#define lp      ld
#define stp     sd
#define addp    daddu
#define addip   daddiu
#else
#define PTR_BYTES 4
#define PTR     .word
#define lp      lw
#define stp     sw
#define addp    addu
#define addip   addiu
#endif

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
