#include "sim/board/pci.h"

enum {
    WORD_IDENTITY,
    WORD_COMMAND,
    WORD_CLASS,
    WORD_HEADER,
    WORD_INTERRUPT = 15,
    FIRST_OWN_WORD, /* from here on, each device has its own registers */

    HEADER_MANY_FUNCTIONS = 0x80 << 16,
    FUNCTION_SHIFT = 8,
    PIIX4_SLOT = 10 << 3,
};

static const uint32_t ADDRESS_ENABLED = 0x80000000;

static const struct {
    uint16_t place; /* bus, device and function */
    uint32_t identity, class, header;
} functions[PCI_FUNCTIONS] = {
    [PCI_GT64120] = {0, 0x462011ab, 0x06000010, 0},
    [PCI_PIIX4_BRIDGE] = {PIIX4_SLOT, 0x71108086, 0x06010000, HEADER_MANY_FUNCTIONS},
    [PCI_PIIX4_POWER] = {PIIX4_SLOT + 3, 0x71138086, 0x06800003, 0},
};

/* None has a base address register. */
static const uint32_t writable[FIRST_OWN_WORD] = {
    [WORD_COMMAND] = 0xffff, [WORD_HEADER] = 0xffff, [WORD_INTERRUPT] = 0xff};

void pci_reset(struct pci *pci)
{
    *pci = (struct pci){0};
    for (int i = 0; i < PCI_FUNCTIONS; i++) {
        pci->config[i][WORD_IDENTITY] = functions[i].identity;
        pci->config[i][WORD_CLASS] = functions[i].class;
        pci->config[i][WORD_HEADER] = functions[i].header;
    }
}

bool pci_find(uint32_t address, enum pci_function *function, unsigned *word)
{
    *word = address / sizeof(uint32_t) % PCI_CONFIG_WORDS;
    for (*function = 0; *function < PCI_FUNCTIONS; ++*function)
        if (functions[*function].place == (uint16_t)(address >> FUNCTION_SHIFT))
            return address & ADDRESS_ENABLED;
    return false;
}

void pci_write(struct pci *pci, enum pci_function function, unsigned word, uint32_t value)
{
    uint32_t mask = word < FIRST_OWN_WORD ? writable[word] : UINT32_MAX;
    pci->config[function][word] = (pci->config[function][word] & ~mask) | (value & mask);
}
