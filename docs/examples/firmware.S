# Firmware for the Malta board, with no operating system. It writes to the console through a page
# that its TLB handler maps on demand, sleeps through five timer interrupts, and exits with the
# number of TLB misses as its status: 1.
#
#     mipsel-linux-gnu-gcc -g -nostdlib -static -fno-pic -mno-abicalls \
#         -Wl,-Ttext-segment=0x80100000 -o firmware firmware.S
#     qsim run --machine malta --profile firmware.qprof ./firmware || echo $?
#     qsim list firmware.qprof tick

#define ENTRY_LO0 $2
#define ENTRY_LO1 $3
#define COUNT $9
#define COMPARE $11
#define STATUS $12
#define EBASE $15, 1

#define PORTS 0x18000000        /* the physical address of the I/O ports */
#define WINDOW 0x00400000       /* and the virtual one that they get */
#define CONSOLE 0x3f8
#define UNCACHED_AND_WRITABLE 0x16
#define TIMER_ENABLED 0x8001
#define COUNTS_PER_SECOND 50000000
#define TICKS 5

        .set    noreorder               # delay slots are written out, and indented
        .text

# The vectors lie at fixed offsets from EBase. A handler has $k0 and $k1 to itself, and these two
# keep their counts in $s0 and $s1.
        .balign 4096
        .ent    refill
refill:                                 # EntryHi already names the pair of pages that missed
        li      $k0, PORTS >> 6 | UNCACHED_AND_WRITABLE
        mtc0    $k0, ENTRY_LO0
        mtc0    $zero, ENTRY_LO1
        ehb
        tlbwr
        addiu   $s0, $s0, 1
        eret
        .end    refill

        .org    refill + 0x180
        .ent    tick
tick:                                   # every other exception comes here
        mfc0    $k0, COMPARE
        addu    $k0, $k0, $s2
        mtc0    $k0, COMPARE            # which also ends the interrupt
        addiu   $s1, $s1, 1
        eret
        .end    tick

        .globl  __start
        .ent    __start
__start:
        move    $s0, $zero
        move    $s1, $zero
        li      $s2, COUNTS_PER_SECOND
        la      $t0, refill
        mtc0    $t0, EBASE
        mtc0    $zero, COUNT
        mtc0    $s2, COMPARE
        li      $t0, TIMER_ENABLED      # this also leaves the state after reset, with BEV and ERL
        mtc0    $t0, STATUS

1:      wait
        la      $a0, message
        jal     print
         nop
        sltiu   $t0, $s1, TICKS
        bnez    $t0, 1b
         nop

        move    $a0, $s0
        li      $t9, 1                  # exit
        sdbbp   1
        .end    __start

        .ent    print
print:
        li      $t1, WINDOW
1:      lbu     $t0, 0($a0)
        beqz    $t0, 2f
         addiu  $a0, $a0, 1
        sb      $t0, CONSOLE($t1)
        b       1b
         nop
2:      jr      $ra
         nop
        .end    print

        .section .rodata
message:
        .asciz  "tick\n"
