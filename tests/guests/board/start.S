# Start-up and exception vectors for firmware in C. A handler notes what it finds in `taken`, and goes
# on at `resume_at` in kernel mode with interrupts off.
        .set    noreorder
        .text
        .globl  __start, vectors
__start:
        la      $t0, vectors
        mtc0    $t0, $15, 1             # EBase
        mtc0    $zero, $12              # Status
        la      $sp, stack
        jal     firmware
         nop
        move    $a0, $v0
        li      $t9, 1
        sdbbp   1

        .macro  vector offset
        .org    vectors + \offset
        b       note
         li     $k1, \offset
        .endm

        .balign 4096
vectors:
        vector  0
        vector  0x180
        vector  0x200
        vector  0x240

note:   la      $k0, taken
        sw      $k1, 0($k0)
        .set    field, 4
        .irp    register, 13, 14, 8, 4, 10, 12
        mfc0    $k1, $\register
        sw      $k1, field($k0)
        .set    field, field + 4
        .endr
        ins     $k1, $zero, 0, 5
        ori     $k1, 2                  # only EXL
        mtc0    $k1, $12
        lw      $k0, resume_at
        mtc0    $k0, $14
        ehb
        eret

        .bss
        .balign 8
        .space  8192
stack:  .space  16
