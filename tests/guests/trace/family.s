# The program of tests/golden/family-2.trc: a thread, a fork, an exec, a handled signal and shared
# memory. No path depends on the order of turns, so each procedure's count is in its comment.
    .set noreorder
    .set nomacro
    .set mips32r2

    .macro procedure name
    .type \name, @function
\name:
    .endm
    .macro address register, label
    lui \register, %hi(\label)
    addiu \register, %lo(\label)
    .endm
    .macro call number
    li $v0, 4000 + \number
    syscall
    .endm

    .globl __start
procedure __start           # 4, in each of the two programs
    lw $t0, 0($sp)
    addiu $t0, -1
    bnez $t0, second_program
    lw $s1, 4($sp)

procedure prepare           # 19
    addiu $sp, -32
    li $a0, 16              # SIGUSR1
    address $a1, action
    li $a2, 0
    li $a3, 16
    call 194                # rt_sigaction
    li $a0, 0
    li $a1, 4096
    li $a2, 3               # PROT_READ | PROT_WRITE
    li $a3, 0x801           # MAP_SHARED | MAP_ANONYMOUS
    sw $zero, 20($sp)
    call 210                # mmap2
    move $s0, $v0
    address $s2, is_running
    sw $s2, 16($sp)

procedure start_thread      # 5, and 2 in each thread
    lui $a0, 0x21           # CLONE_CHILD_CLEARTID | CLONE_THREAD
    ori $a0, 0xf00          # CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND
    li $a1, 0
    call 120                # clone
    beqz $v0, thread
    li $t0, 100

procedure count_down        # 300
    addiu $t0, -1
    bnez $t0, count_down
    nop

procedure join_and_fork     # 8, and 2 in each process
    move $a0, $s2
    li $a1, 0               # FUTEX_WAIT
    li $a2, 1
    li $a3, 0
    call 238                # futex
    call 2                  # fork
    beqz $v0, child
    move $a0, $v0

procedure parent            # 17; the status is 100 + 20 + 3 + 40
    move $a1, $sp
    li $a2, 0
    call 7                  # waitpid
    call 20                 # getpid
    move $a0, $v0
    li $a1, 16
    call 37                 # kill
    lbu $a0, 1($sp)
    lw $t0, 0($s0)
    lw $t1, 4($s2)
    addu $a0, $t0
    addu $a0, $t1
    call 246                # exit_group

procedure thread            # 600 + 3; adds 100 to the shared word
    lw $t1, 0($s0)
    addiu $t1, 1
    sw $t1, 0($s0)
    addiu $t0, -1
    bnez $t0, thread
    nop
    li $a0, 0
    call 1                  # exit

procedure child             # 11; adds 20 to it, and starts the program anew with an argument
    lw $t1, 0($s0)
    addiu $t1, 20
    sw $t1, 0($s0)
    move $a0, $s1
    sw $s1, 0($sp)
    sw $s1, 4($sp)
    sw $zero, 8($sp)
    move $a1, $sp
    li $a2, 0
    call 11                 # execve

procedure second_program    # 3
    li $a0, 3
    call 246

procedure handler           # 3, and 2 in the trampoline
    li $t0, 40
    jr $ra
    sw $t0, 4($s2)

    .data
action:
    .word 0, handler, 0, 0, 0, 0
is_running:
    .word 1, 0
