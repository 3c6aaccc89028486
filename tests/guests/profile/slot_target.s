# A delay slot that is also a branch's target. The comments say how often each line runs.
        .set    noreorder
        .text
        .globl  __start
__start:
        li      $s0, 4                  # 1
        b       slot                    # 1
        li      $a0, 0                  # 1
top:    beqz    $s0, done               # 4
slot:   addiu   $s0, $s0, -1            # 5
after:  bgez    $s0, top                # 4
        nop                             # 4
done:   li      $v0, 4001               # 1
        syscall                         # 1
