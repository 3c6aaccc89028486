/* The configuration space of the PCI bus: the GT-64120, and the PIIX4's bridge and power manager.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum pci_function { PCI_GT64120, PCI_PIIX4_BRIDGE, PCI_PIIX4_POWER, PCI_FUNCTIONS };
enum { PCI_CONFIG_WORDS = 64 };

struct pci {
    uint32_t config[PCI_FUNCTIONS][PCI_CONFIG_WORDS];
};

void pci_reset(struct pci *pci);
/* `address` has the bus, device, function and offset. Returns false if nothing answers. */
bool pci_find(uint32_t address, enum pci_function *function, unsigned *word);
void pci_write(struct pci *pci, enum pci_function function, unsigned word, uint32_t value);
