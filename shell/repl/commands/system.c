#include "shell/repl/commands/system.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "shell/repl/words.h"
#include "sim/base/text.h"
#include "sim/board/board.h"
#include "sim/board/tlb.h"

enum { KILOBYTE = 1024 };

static const struct {
    const char *name;
    enum cp0_register number;
} registers[] = {
    {"index", CP0_INDEX},        {"random", CP0_RANDOM},
    {"entrylo0", CP0_ENTRY_LO0}, {"entrylo1", CP0_ENTRY_LO1},
    {"context", CP0_CONTEXT},    {"pagemask", CP0_PAGE_MASK},
    {"wired", CP0_WIRED},        {"hwrena", CP0_HWR_ENA},
    {"badvaddr", CP0_BAD_VADDR}, {"count", CP0_COUNT},
    {"entryhi", CP0_ENTRY_HI},   {"compare", CP0_COMPARE},
    {"status", CP0_STATUS},      {"intctl", CP0_INT_CTL},
    {"cause", CP0_CAUSE},        {"epc", CP0_EPC},
    {"prid", CP0_PRID},          {"ebase", CP0_EBASE},
    {"config", CP0_CONFIG},      {"config1", CP0_CONFIG1},
    {"config2", CP0_CONFIG2},    {"config3", CP0_CONFIG3},
    {"errorepc", CP0_ERROR_EPC},
};

static const struct {
    enum cp0_register number;
    uint32_t bit;
    const char *name;
} flags[] = {
    {CP0_STATUS, STATUS_CU1, "CU1"}, {CP0_STATUS, STATUS_CU0, "CU0"},
    {CP0_STATUS, STATUS_FR, "FR"},   {CP0_STATUS, STATUS_BEV, "BEV"},
    {CP0_STATUS, STATUS_ERL, "ERL"}, {CP0_STATUS, STATUS_EXL, "EXL"},
    {CP0_STATUS, STATUS_IE, "IE"},   {CP0_CAUSE, CAUSE_BD, "BD"},
    {CP0_CAUSE, CAUSE_TI, "TI"},     {CP0_CAUSE, CAUSE_DC, "DC"},
    {CP0_CAUSE, CAUSE_IV, "IV"},
};

bool system_check(struct repl *repl)
{
    return isa_is_system(repl_isa(repl)) ||
           REPL_FAIL(repl, NULL, "only a board has that, and this is a program; see --machine");
}

bool system_read_register(const struct machine *machine, const char *name, uint32_t *value)
{
    for (size_t i = 0; i < COUNT_OF(registers) && isa_is_system(machine_isa(machine)); i++) {
        if (strcasecmp(name, registers[i].name) == 0) {
            *value = board_cp0_register(machine, registers[i].number);
            return true;
        }
    }
    return false;
}

static void print_fields(enum cp0_register number, uint32_t value)
{
    static const char *const modes[] = {"kernel", "supervisor", "user"};
    const char *code = board_exception_name((value & CAUSE_CODE) >> CAUSE_CODE_SHIFT);
    unsigned lines = (uint8_t)(value >> CAUSE_LINE_SHIFT);
    if (number == CP0_STATUS)
        printf("  %s mode, IM=0x%02x", modes[cp0_mode_of(value)], lines);
    else if (number == CP0_CAUSE)
        printf("  %s, IP=0x%02x", code ? code : "?", lines);
    else if (number == CP0_ENTRY_HI)
        printf("  ASID %" PRIu32, value & ENTRY_HI_ASID);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].number == number && value & flags[i].bit)
            printf(" %s", flags[i].name);
}

bool command_info_cp0(struct repl *repl, char *args)
{
    (void)args;
    if (!system_check(repl))
        return false;
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        uint32_t value = board_cp0_register(repl_machine(repl), registers[i].number);
        printf("%-9s 0x%08" PRIx32, registers[i].name, value);
        print_fields(registers[i].number, value);
        putchar('\n');
    }
    return true;
}

static void print_page(const struct tlb_entry *entry, unsigned odd)
{
    uint32_t low = entry->low[odd];
    printf("  0x%08" PRIx32 " %c%c", tlb_frame_of(entry, odd), low & LOW_VALID ? 'v' : '-',
           low & LOW_DIRTY ? 'd' : '-');
}

bool command_info_tlb(struct repl *repl, char *args)
{
    (void)args;
    if (!system_check(repl))
        return false;
    const struct tlb *tlb = board_tlb(repl_machine(repl));
    uint32_t wired = board_cp0_register(repl_machine(repl), CP0_WIRED);
    bool is_empty = true;
    for (unsigned i = 0; i < CP0_TLB_ENTRIES; i++) {
        const struct tlb_entry *entry = &tlb->entries[i];
        if (entry->start >= KSEG0 && entry->start < KSEG2) /* it can match nothing */
            continue;
        if (is_empty)
            puts("Index  Virtual       Page    ASID  Even page      Odd page");
        is_empty = false;
        printf("%5u  0x%08" PRIx32 " %6" PRIu32 "K  ", i, entry->start,
               (entry->mask / 2 + 1) / KILOBYTE);
        if (entry->global)
            fputs("global", stdout);
        else
            printf("%6u", entry->asid);
        print_page(entry, 0);
        print_page(entry, 1);
        puts(i < wired ? "  wired" : "");
    }
    if (is_empty)
        puts("The TLB is empty.");
    return true;
}

bool command_info_placements(struct repl *repl)
{
    size_t count;
    const struct placement *placements = view_placements(repl_view(repl), &count);
    for (size_t i = 0; i < count; i++) {
        printf("0x%08" PRIx64 " 0x%08" PRIx64 " ", placements[i].start, placements[i].end);
        text_print(stdout, image_path(placements[i].image));
        putchar('\n');
    }
    return true;
}

static bool take_exception(struct repl *repl, const char *word, uint64_t *set)
{
    struct suggestion suggestion = {.typed = word};
    for (unsigned kind = 0; kind < BOARD_EXCEPTION_KINDS; kind++) {
        const char *name = board_exception_name(kind);
        if (name && strcmp(name, word) == 0) {
            *set |= (uint64_t)1 << kind;
            return true;
        }
        if (name)
            text_suggest(&suggestion, name);
    }
    (void)REPL_FAIL(repl, word, "'%s' is no kind of exception", word);
    return error_add_advice(&repl->error, suggestion.best, "`help catch exception` lists them");
}

bool system_take_exceptions(struct repl *repl, char *args, uint64_t *set)
{
    while (*args) {
        if (!take_exception(repl, words_take(&args), set))
            return false;
    }
    return true;
}

void system_show_exceptions(uint64_t set)
{
    fputs(set ? "exception" : "any exception", stdout);
    for (unsigned kind = 0; kind < BOARD_EXCEPTION_KINDS; kind++)
        if (set >> kind & 1)
            printf(" %s", board_exception_name(kind));
}
