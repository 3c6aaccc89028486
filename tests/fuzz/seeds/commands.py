"""Short sessions that use every command."""

import re
from pathlib import Path

from tests.fuzz.seeds import scenes

QUICK_RUNS = 50

SESSIONS = {
    "step": "start; next; step 3; stepi 9; nexti; advance leaf; finish; until 42; c",
    "stop": "b leaf if n > 1; tbreak tiny.c:42; b *$pc+8; ignore 1 1; condition 2 total;"
    "disable 2-3; enable; run; info breakpoints; delete 1; catch syscall exit; c",
    "count": "break at-event +50; break every 7 loads; catch signal; catch exception tlb-miss;"
    "c; c; c; info events; info threads; thread apply all bt; thread 2; thread apply all rsi 60",
    "look": "b leaf; c; bt; up; info locals; down; info args; frame 2; list; list leaf,40;"
    "disassemble; disassemble $pc,+16; info all-registers; info maps; info tlb; info cp0",
    "print": "p *head.next; p/x tail.at[0][1] << 2 | 'a'; p text; p wide; p both; p &head;"
    "p (node_t *)$sp; p sizeof(struct node) ? -1.5e3 / $f2 : ~0x7fu % 3; p $$ && !$1",
    "examine": "x/4xw $sp; x/3i $pc; x/s head.name; x/2fg &wide; x; display/i $pc;"
    "display total; si; info display; undisplay 1; help x",
    "set": "si 40; set $a0 = 1,000; set var tail.high -= 3; set *(char *)$sp = '\\n';"
    "set $pc += 4; set *$pc = 0; set args a 'b c'; si 9",
    "travel": "watch total; rwatch *$sp; awatch tail; c; c; reverse-continue; delete; goto 90;"
    "reverse-stepi 3; reverse-nexti; reverse-step; reverse-next; reverse-finish; set $r8 = 1; c",
    "files": "trace start t; si 99; trace stop; profile top 3; profile save p; profile reset;"
    "save s; starti a < p > o 2>&1; info history; quit 3",
}


def make(seeds: Path, scratch: Path) -> None:
    scenes.make(seeds, scratch)
    scripts = {name: re.split("; ?", text) for name, text in SESSIONS.items()}
    scenes.add_scripts(seeds, scripts)
