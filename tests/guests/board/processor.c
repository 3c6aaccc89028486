/* Prints what CP0 and the TLB do wherever the architecture defines it, to compare with QEMU. */
#include "firmware.h"

enum { GLOBAL = 1, VALID = 2, DIRTY = 4, WRITABLE = VALID | DIRTY, PAGE = 0x1000 };
enum { FRAME_A = 0x400000, FRAME_B = 0x500000, FRAME_C = 0x600000, MAPPED = 0x10000000 };
enum { NOP = 0, LI_V0 = 0x24020000, ADD_TO_V0 = 0x24420000, RETURN = 0x03e00008, SYSCALL = 0xc };
enum { JUMP = 0x08000000, SKIP_ONE = 0x10000002, BRANCH_NEVER_LIKELY = 0x54000002 };

#define KSEG0 0x80000000
#define KSEG1 0xa0000000

/* The result, then the vector, Cause, EPC and Status, and for some the addresses. */
static void report(const char *name, word result)
{
    word code = taken.cause >> 2 & 31;
    print(name);
    print(":");
    print_word(result);
    if (taken.vector != NO_VECTOR) {
        print_word(taken.vector);
        print_word(taken.cause & (code == 11 ? 0xb000007c : code ? 0x8000007c : 0xc000837c));
        print_word(code ? taken.epc : 0);
        print_word(taken.status);
        if (code >= 1 && code <= 5)
            print_word(taken.bad_address);
        if (code >= 1 && code <= 3) {
            print_word(taken.context);
            print_word(taken.entry_hi);
        }
    }
    print("\n");
}

static void map(word index, word high, word mask, word even, word odd, word flags)
{
    word old = GET(ENTRY_HI);
    SET(INDEX, index);
    SET(ENTRY_HI, high);
    SET(PAGE_MASK, mask);
    SET(ENTRY_LO0, even >> 6 | (even ? flags : flags & GLOBAL));
    SET(ENTRY_LO1, odd >> 6 | (odd ? flags : flags & GLOBAL));
    __asm__ volatile("tlbwi; ehb" : : : "memory");
    SET(ENTRY_HI, old);
}

static void unmap(word index)
{
    map(index, KSEG0 + index * 2 * PAGE, 0, 0, 0, 0);
}

static word load(word address)
{
    return TRY(address, "lw $2, 0($8)");
}

static word store(word address)
{
    return TRY(address, "sw $8, 0($8)");
}

/* Often enough for an engine to have linked all that it can. */
static word call(word address)
{
    word result = 0;
    for (int i = 0; i < 4; i++)
        result = TRY(address, "jalr $8; nop");
    return result;
}

static word run_as(word status, word first, word second)
{
    WORD_AT(KSEG0 + FRAME_C) = first;
    WORD_AT(KSEG0 + FRAME_C + 4) = second;
    WORD_AT(KSEG0 + FRAME_C + 8) = SYSCALL;
    SET(EPC, MAPPED);
    SET(STATUS, status | EXL);
    return TRY((word)print, "eret");
}

static void registers(void)
{
#define WRITABLE_BITS(name) (SET(name, ~0U), show("bits of " name, GET(name)), SET(name, 0))
    WRITABLE_BITS(CONTEXT);
    WRITABLE_BITS(ENTRY_HI);
    WRITABLE_BITS(EPC);
    WRITABLE_BITS(COMPARE);
    WRITABLE_BITS("$8");
    WRITABLE_BITS("$15");
    WRITABLE_BITS("$16");
    WRITABLE_BITS("$30");
    report("ei and di", TRY(0, "ei $9; di $2; sll $2, 4; or $2, $9"));
    report("mtc0 in a slot", TRY(0x1234, "b 1f; mtc0 $8, $14; 1: mfc0 $2, $14"));
    report("an annulled mtc0", TRY(0x4444, "bnel $8, $9, 1f; mtc0 $8, $14; 1: mfc0 $2, $14"));
    report("error return", TRY(4, "mtc0 $8, $12; la $9, 1f; mtc0 $9, $30; ehb; eret; break; "
                                  "1: mfc0 $2, $12"));
    report("eret breaks the link", TRY(KSEG0 + FRAME_A, "ll $2, 0($8); la $9, 1f; mtc0 $9, $14; "
                                                        "ehb; eret; 1: li $2, 5; sc $2, 0($8)"));
}

static void exceptions(void)
{
    report("syscall", TRY(0, "syscall"));
    report("syscall in a slot", TRY(0, "b 9f; syscall"));
    report("break", TRY(0, "break 7"));
    report("trap", TRY(1, "teq $8, $9, 6"));
    report("trap on a number", TRY(1, "tgei $8, 1"));
    report("overflow", TRY(1 << 30, "add $2, $8, $9"));
    report("reserved", TRY(0, ".word 0xec000000"));
    report("coprocessor 1", TRY(0, "li $2, 3; mfc1 $2, $f0"));
    report("coprocessor 1 in a slot", TRY(0, "b 9f; add.s $f0, $f0, $f0"));
    report("coprocessor 2", TRY(0, ".word 0xc8000000"));
    report("misaligned load", load(KSEG0 + 2));
    report("misaligned store", store(KSEG0 + 1));
    report("misaligned in a slot", TRY(KSEG0 + 1, "beqz $8, 9f; lh $2, 0($8)"));
    report("misaligned fetch", call(KSEG0 + 2));
}

static __attribute__((noinline)) word high_half_of_a_double(void)
{
    return TRY(0x3ff00000,
               "mtc1 $0, $f2; mthc1 $8, $f2; .set oddspreg; mtc1 $0, $f3; add.d $f4, $f2, $f2; "
               "mfhc1 $2, $f4");
}

static void floats(void)
{
    for (int i = 0; i < 5; i++) {
        SET(STATUS, i == 4 ? 0 : CU1 | (i % 2 ? FR : 0));
        report("register width", high_half_of_a_double());
    }
    SET(STATUS, CU1);
    report("division by zero", TRY(0x400, "ctc1 $8, $31; mtc1 $8, $f0; cvt.s.w $f0, $f0; "
                                          "mtc1 $0, $f2; div.s $f4, $f0, $f2"));
    report("its cause", TRY(0, "cfc1 $2, $31; ctc1 $0, $31"));
    SET(STATUS, 0);
}

static void data_pages(void)
{
    WORD_AT(KSEG0 + FRAME_A) = 0xaaaa;
    WORD_AT(KSEG0 + FRAME_B) = 0xbbbb;
    WORD_AT(KSEG0 + FRAME_B + 0x5678) = 0xb16;
    report("kseg1", load(KSEG1 + FRAME_A));
    SET(CONTEXT, 0xa5800000);
    SET(ENTRY_HI, 7);
    report("refill", load(MAPPED + 0x2344));
    report("refill for a store", store(0xc0003000));
    report("refill for part of a word", TRY(MAPPED + 0x2346, "lwl $2, 0($8)"));
    SET(EPC, 0x5550);
    SET(STATUS, EXL);
    report("refill within a handler", load(MAPPED));

    map(1, MAPPED | 7, 0, FRAME_A, 0, VALID);
    map(2, MAPPED | 8, 0, FRAME_B, FRAME_A, WRITABLE);
    report("mapped", load(MAPPED));
    report("invalid", load(MAPPED + PAGE));
    report("clean", store(MAPPED + 8));
    report("clean, for part of a word", TRY(MAPPED + 9, "swr $8, 0($8)"));
    SET(ENTRY_HI, 8);
    report("another space", load(MAPPED));
    report("its odd page", store(MAPPED + PAGE + 8) + load(KSEG0 + FRAME_A + 8));
    SET(ENTRY_HI, 9);
    report("a third space", load(MAPPED));
    map(3, 0xc0000000 | 1, 0x1e000, FRAME_A, FRAME_B, VALID | GLOBAL);
    report("large and global", load(0xc0015678));
    report("probe", TRY(0xc0012000, "mtc0 $8, $10; ehb; tlbp; ehb; mfc0 $2, $0"));
    report("failed probe", TRY(0xc0020000, "mtc0 $8, $10; ehb; tlbp; ehb; mfc0 $2, $0") >> 31);
    for (word i = 2; i <= 3; i++) {
        SET(INDEX, i);
        __asm__ volatile("tlbr; ehb");
        show("read high", GET(ENTRY_HI));
        show("read low", GET(ENTRY_LO0) ^ GET(ENTRY_LO1) << 8);
        show("read mask", GET(PAGE_MASK));
        report("space after reading", load(MAPPED));
        unmap(i);
    }
    report("unmapped again", load(0xc0015678));
    unmap(1);
}

static void put_function(word address, word result)
{
    WORD_AT(address) = RETURN;
    WORD_AT(address + 4) = LI_V0 | result;
}

static void code_pages(void)
{
    put_function(KSEG0 + FRAME_A, 0xa);
    put_function(KSEG0 + FRAME_B, 0xb);
    map(1, MAPPED | 1, 0, FRAME_A, 0, VALID);
    map(2, MAPPED | 2, 0, FRAME_B, 0, VALID);
    map(3, 0xc0000000, 0, FRAME_A, 0, WRITABLE | GLOBAL);
    for (word i = 0; i < 6; i++) {
        SET(ENTRY_HI, i % 3);
        report("one address, two functions", call(MAPPED));
    }
    SET(ENTRY_HI, 1);
    static const word aliases[] = {KSEG0 + FRAME_A, KSEG1 + FRAME_A, 0xc0000000};
    for (word i = 0; i < 6; i++) {
        put_function(aliases[i % 3], 0x10 + i);
        report("rewritten", call(MAPPED) + call(KSEG0 + FRAME_A) + call(0xc0000000));
    }

    /* The last words of a page, and what each leads to on the next. */
    static const word endings[][2] = {{NOP, ADD_TO_V0 | 0x100},
                                      {JUMP | (MAPPED + PAGE + 4) % (1 << 28) / 4, NOP},
                                      {NOP, SKIP_ONE},
                                      {NOP, BRANCH_NEVER_LIKELY}};
    static const word frames[] = {FRAME_B, FRAME_C, 0, FRAME_B};
    for (word frame = FRAME_B, i = 1; frame <= FRAME_C; frame += FRAME_C - FRAME_B, i++) {
        const word words[] = {ADD_TO_V0 | i, ADD_TO_V0 | i << 4, RETURN, NOP};
        for (word k = 0; k < 4; k++)
            WORD_AT(KSEG0 + frame + 4 * k) = words[k];
    }
    for (word i = 0; i < 4; i++) {
        WORD_AT(KSEG0 + FRAME_A + PAGE - 8) = endings[i][0];
        WORD_AT(KSEG0 + FRAME_A + PAGE - 4) = endings[i][1];
        for (word k = 0; k < 4; k++) {
            map(1, MAPPED | 1, 0, FRAME_A, frames[k], VALID);
            if (i < 3 || frames[k]) /* whether an annulled slot is fetched is not defined */
                report("over the edge", call(MAPPED + PAGE - 8));
        }
    }

    /* tlbwi and ehb, which move the page that they are in. */
    WORD_AT(KSEG0 + FRAME_A + 0x100) = WORD_AT(KSEG0 + FRAME_B + 0x100) = 0x42000002;
    WORD_AT(KSEG0 + FRAME_A + 0x104) = WORD_AT(KSEG0 + FRAME_B + 0x104) = 0x01200408; /* jr.hb */
    put_function(KSEG0 + FRAME_A + 0x10c, 0xa);
    put_function(KSEG0 + FRAME_B + 0x10c, 0xb);
    for (word i = 0; i < 4; i++) {
        SET(ENTRY_HI, MAPPED | 1);
        SET(ENTRY_LO0, (i % 2 ? FRAME_A : FRAME_B) >> 6 | VALID);
        report("moved while running", TRY(MAPPED + 0x100, "jalr $8; addiu $9, 12"));
    }
}

static void modes(void)
{
    enum { MFC0 = 0x40027800, CACHE = 0xbd000000, LOAD = 0x90020000, RDHWR = 0x7c02183b };
    enum { LUI_T0 = 0x3c080000, LOAD_AT_T0 = LOAD | 8 << 21, JR_T0 = 0x01000008 };
    map(1, MAPPED | 1, 0, FRAME_C, 0, VALID);
    report("user", run_as(USER, LI_V0 | 1, NOP));
    report("user's mfc0", run_as(USER, LI_V0 | 1, MFC0));
    report("user's cache", run_as(USER, LI_V0 | 1, CACHE));
    report("user's mfc0 with CU0", run_as(USER | CU0, MFC0, NOP));
    report("user's load from kseg0", run_as(USER, LOAD_AT_T0, NOP));
    report("user's jump to kseg0", run_as(USER, JR_T0, NOP));
    report("user's load from kseg2", run_as(USER, LUI_T0 | 0xc000, LOAD_AT_T0));
    report("supervisor's load from it", run_as(SUPERVISOR, LUI_T0 | 0xc000, LOAD_AT_T0));
    report("supervisor's load from kseg3", run_as(SUPERVISOR, LUI_T0 | 0xe000, LOAD_AT_T0));
    report("user's rdhwr", run_as(USER, RDHWR, NOP));
    SET(HWR_ENA, 8);
    report("the same, enabled", run_as(USER, RDHWR, NOP));
    report("leaving kernel mode in kseg0", TRY(USER, "mtc0 $8, $12; ehb; li $2, 1"));
}

static void interrupts(void)
{
    enum { SOFTWARE = 0x100, TIMER = 0x8000, OWN_VECTOR = 1 << 23 };
    SET(COMPARE, GET(COUNT) - 1);
    SET(CAUSE, SOFTWARE);
    report("masked", TRY(IE | 2 * SOFTWARE, "mtc0 $8, $12; ehb; li $2, 1; di"));
    report("software", TRY(SOFTWARE, "mtc0 $8, $12; ehb; ei; ehb; 1: b 1b; nop"));
    SET(CAUSE, OWN_VECTOR);
    SET(COMPARE, GET(COUNT) + 1000000);
    report("timer", TRY(IE | TIMER, "mtc0 $8, $12; 1: wait; b 1b; nop"));
    SET(COMPARE, GET(COUNT) - 1);
    show("acknowledged", GET(CAUSE) & 0x40008000);
}

int firmware(void)
{
    for (word i = 0; i < 16; i++)
        unmap(i);
    registers();
    exceptions();
    floats();
    data_pages();
    code_pages();
    modes();
    interrupts();
    return 42;
}
