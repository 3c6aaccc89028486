# Hand-written assembly with nothing but plain labels. The comments say how often each line runs.
        .set    noreorder
        .text
        .globl  __start, idle
__start:
        li      $s0, 10                 # 1
outer:  jal     helper                  # 10
        li      $a0, 3                  # 10
        addiu   $s0, $s0, -1            # 10
        bnez    $s0, outer              # 10
        nop                             # 10
        bnez    $s0, skipped            # 1
        li      $a0, 0                  # 1
        li      $v0, 4001               # 1
        syscall                         # 1
skipped:
        break                           # 0

helper: move    $t0, $zero              # 10
spin:   addiu   $a0, $a0, -1            # 30
        bnezl   $a0, spin               # 30
        addiu   $t0, $t0, 1             # 20
        jr      $ra                     # 10
        nop                             # 10

idle:   jr      $ra                     # 0
        nop                             # 0
