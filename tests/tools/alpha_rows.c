/* Shows the Alpha instruction table to the tests that are written in Python. A line has a row's
 * name, mask, match, operands and trap qualifiers. */
#include <stdio.h>

#include "isa/alpha/table.h"

int main(void)
{
    for (unsigned i = 0; i < ALPHA_ROWS; i++) {
        const struct alpha_row *row = alpha_table[i];
        if (row)
            printf("%s\t%#x\t%#x\t%s\t%#x\n", row->name, row->mask, row->match, row->operands,
                   row->traps);
    }
    return 0;
}
