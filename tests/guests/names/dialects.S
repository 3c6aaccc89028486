/* DWARF 4 as other compilers than GCC write it. Go gives a location as a plain block, and clang's
 * arguments have none until gp is set. */
#include "../exact/asm.h"
/* clang-format off */
begin __start
        li      $a0, 41
        li      $a1, 43
        jal     work
        nop
        exit    $zero
end __start

begin work
        lui     $v0, 2
        addiu   $a1, 1
.Lset:  jr      $ra
        nop
.Lend:
end work

        .data
.Lglobal: .word 47

        .section .debug_abbrev
        .byte   1, 0x11, 1,  0x11, 1,  0x12, 1,  0, 0               /* unit: low and high pc */
        .byte   2, 0x24, 0,  3, 8,  0x0b, 0x0b,  0x3e, 0x0b,  0, 0  /* type: name, size, encoding */
        .byte   3, 0x34, 0,  3, 8,  0x49, 0x13,  2, 0x0a,  0, 0     /* variable: name, type, block */
        .byte   4, 0x2e, 1,  3, 8,  0x11, 1,  0x12, 1,  0, 0        /* function: name, low, high */
        .byte   5, 0x05, 0,  3, 8,  0x49, 0x13,  2, 0x17,  0, 0     /* argument: name, type, list */
        .byte   0

        .macro  entry abbreviation, name
        .byte   \abbreviation
        .asciz  "\name"
        .endm

        .section .debug_info
.Lunit: .4byte  .Lunit_end - .Lunit - 4
        .2byte  4
        .4byte  0
        .byte   4, 1
        .4byte  work, .Lend
.Lint:  entry   2, int
        .byte   4, 5
        entry   3, main.total
        .4byte  .Lint - .Lunit
        .byte   5, 3                    /* DW_OP_addr */
        .4byte  .Lglobal
        entry   4, work
        .4byte  work, .Lend
        entry   5, kept
        .4byte  .Lint - .Lunit, .Lin_4
        entry   5, changed
        .4byte  .Lint - .Lunit, .Lin_5
        .byte   0, 0
.Lunit_end:

        .section .debug_loc
        .irp    number, 4, 5
.Lin_\number:
        .4byte  .Lset - work, .Lend - work
        .2byte  1
        .byte   0x50 + \number          /* DW_OP_reg */
        .4byte  0, 0
        .endr
