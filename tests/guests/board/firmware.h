/* What the firmware of the tests shares; start.S is the rest. */
#pragma once

typedef unsigned word;

#define BYTE_AT(address) (*(volatile unsigned char *)(address))
#define WORD_AT(address) (*(volatile word *)(address))
#define PORT(number) BYTE_AT(0xb8000000 + (number))

#define INDEX "$0"
#define RANDOM "$1"
#define ENTRY_LO0 "$2"
#define ENTRY_LO1 "$3"
#define CONTEXT "$4"
#define PAGE_MASK "$5"
#define WIRED "$6"
#define HWR_ENA "$7"
#define COUNT "$9"
#define ENTRY_HI "$10"
#define COMPARE "$11"
#define STATUS "$12"
#define CAUSE "$13"
#define EPC "$14"

#define GET(name)                                          \
    ({                                                     \
        word value_;                                       \
        __asm__ volatile("mfc0 %0, " name : "=r"(value_)); \
        value_;                                            \
    })
#define SET(name, value) ({ __asm__ volatile("mtc0 %0, " name "; ehb" : : "r"(value) : "memory"); })

enum { IE = 1, EXL = 2, SUPERVISOR = 8, USER = 0x10, FR = 1 << 26, CU0 = 1 << 28, CU1 = 1 << 29 };
enum { NO_VECTOR = 1 };

volatile struct {
    word vector, cause, epc, bad_address, context, entry_hi, status;
} taken;
word resume_at;

/* Runs the instructions, with `input` in $t0 and $t1, up to any exception. Gives $v0. */
#define TRY(input, instructions)                                                   \
    ({                                                                             \
        word result_;                                                              \
        taken.vector = NO_VECTOR;                                                  \
        __asm__ volatile(".set push; .set noreorder; la $8, 9f; sw $8, resume_at;" \
                         "move $8, %1; move $9, %1; move $2, $0;" instructions     \
                         "; 9: move %0, $2; .set pop"                              \
                         : "=r"(result_)                                           \
                         : "r"(input)                                              \
                         : "$2", "$8", "$9", "$31", "memory");                     \
        result_;                                                                   \
    })

static inline void print(const char *text)
{
    for (; *text; text++) {
        while (!(PORT(0x3fd) & 0x20))
            continue;
        PORT(0x3f8) = *text;
    }
}

static inline void print_word(word value)
{
    char text[] = " 12345678";
    for (int i = 8; i > 0; i--, value >>= 4)
        text[i] = "0123456789abcdef"[value & 15];
    print(text);
}

static inline void show(const char *name, word value)
{
    print(name);
    print(":");
    print_word(value);
    print("\n");
}
