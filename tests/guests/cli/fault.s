# Completes three instructions, and then loads from address 0x10.
        .set    noreorder
        .text
        .globl  __start
__start:
        jal     reader
        li      $a0, 0x10
reader: nop
        lw      $t0, 0($a0)
