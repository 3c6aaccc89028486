"""Assembly guests with random control flow, the same for the same seed.

Branches follow a generator in $s0, and some are so rare that they are first taken late.
Every way backward is conditional, and the guest exits after a fixed number of calls.
"""

import random

FUNCTIONS = 6
CALLS = 700
STACK_BYTES = 1024
TABLE_ENTRIES = 32

START = f"""
        .data
        .balign 8
cells:  .rept   16
        PTR     cells + (. - cells + 5 * PTR_BYTES) % (16 * PTR_BYTES)
        .endr
spill:  .space  256
begin __start
        la      $s1, cells
        la      $s2, spill
        li      $s3, 69069
        li      $s4, {CALLS}
        move    $s5, $sp
        addip   $s6, $sp, -{STACK_BYTES}
        li      $s0, 1
again:  {"".join(f"jal f{index}; nop; " for index in range(FUNCTIONS))}
landing:
        b       again
        nop
end __start
"""

# Counts the call, and returns at once if the stack is full.
PROLOGUE = """
        bnez    $s4, 1f
        addiu   $s4, -1
        exit    $zero
1:      sltu    $t0, $s6, $sp
        bnez    $t0, 1f
        nop
        jr      $ra
        nop
1:      addip   $sp, -32
        stp     $ra, 24($sp)
"""

PLAIN = [
    "nop",
    "addiu $t1, 1",
    "lp $s1, ($s1)",
    "lw $t1, ($s1)",
    "lbu $t1, 5($s2)",
    "sw $t1, 8($sp)",
    "sh $s0, 2($s2)",
    "mult $t1, $s0",
]


def roll(mask):
    """Leaves random bits under `mask` in $t0."""
    return f"mul $s0, $s0, $s3; addiu $s0, 1; srl $t0, $s0, 20; andi $t0, {mask}"


def ending(dice, function, index, count):
    """The transfer that ends a block. The block after the last is the epilogue."""

    def label(first):
        return f".L{function}_{dice.randint(first, count)}"

    def table(targets):
        words = ", ".join(dice.choices(targets, [20, 6, 1, 1], k=TABLE_ENTRIES - 1))
        return (
            f".data; 7: PTR {targets[0]}, {words}; .text\n"
            f"{roll(f'{TABLE_ENTRIES - 1} * PTR_BYTES')}; lp $t9, 7b($t0)"
        )

    slot = dice.choice(PLAIN)
    likely = dice.choice(["", "", "l"])
    callee, *others = (f"f{dice.randrange(FUNCTIONS)}" for _ in range(4))
    anywhere, ahead = label(0), label(index + 1)
    cases = [ahead, label(index + 1), label(0), label(0)]
    leave = "lp $ra, 24($sp)"
    endings = {
        "": 2,
        f"{roll(dice.choice([1, 3, 63]))}; beqz{likely} $t0, {anywhere}; {slot}": 8,
        f"{roll(dice.choice([1, 63]))}; bnez{likely} $t0, {ahead}; {slot}": 2,
        f"{roll(3)}; beqz $t0, 8f; nop; b {ahead}; 8: {slot}": 1,
        f"b {ahead}; {slot}": 1,
        f"{table(cases)}; move $t8, $t9; jr $t8; {slot}": 3,
        f"jal {callee}; {slot}": 3,
        f"{table([callee, *others])}; jalr $t9; {slot}": 1,
        f"{roll(1)}; addiu $t0, -1; bltzal{likely} $t0, {callee}; {slot}": 1,
        f"{roll(3)}; bnez $t0, 8f; {leave}; j {callee}; addip $sp, 32; 8:": 1,
        f"{roll(3)}; bnez $t0, 8f; {leave}; {table([callee, *others])}\n"
        "jr $t9; addip $sp, 32; 8:": 1,
        f"{roll(255)}; bnez $t0, 8f; nop; la $ra, landing; jr $ra; move $sp, $s5; 8:": 1,
    }
    return dice.choices(list(endings), list(endings.values()))[0]


def random_guest(seed):
    dice = random.Random(seed)
    lines = ['#include "asm.h"', START]
    for function in range(FUNCTIONS):
        count = dice.randint(1, 12)
        lines += [f"begin f{function}", PROLOGUE]
        for index in range(count):
            lines.append(f".L{function}_{index}:")
            lines += dice.choices(PLAIN, k=dice.randrange(4))
            if dice.random() < 0.3:
                lines.append(f"{roll(0xFC)}; addp $t0, $s2; sw $s0, ($t0)")
            lines.append(ending(dice, function, index, count))
        lines.append(f".L{function}_{count}: lp $ra, 24($sp); jr $ra; addip $sp, 32")
        lines.append(f"end f{function}")
    return "\n".join(lines) + "\n"
