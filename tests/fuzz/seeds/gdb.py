"""Short sessions that use every packet."""

from pathlib import Path

from tests.fuzz.seeds import scenes

QUICK_RUNS = 40


def monitor(command: str) -> str:
    return f"qRcmd,{command.encode().hex()}"


SESSIONS = {
    "greet": "qSupported:swbreak+ !+ QStartNoAckMode vCont? qAttached qSymbol:: ? qC k",
    "objects": "qXfer:features:read:target.xml:0,fff qXfer:auxv:read::0,40 "
    f"qXfer:exec-file:read::0,9 vFile:open:{b'mipsel'.hex()},0,0 vFile:pread:0,40,0 "
    "vFile:close:0 vKill;1",
    "threads": f"{monitor('si 200')} qfThreadInfo qsThreadInfo qThreadExtraInfo,1 Hg2 Hc1 "
    "T2 g vCont;s:2;c vCont;c:1 bs D",
    "change": "s P4=01000000 P25=0001400000000000 g m400000,20 m120000000,8 "
    "M400130,4:00000000 M80100000,1:ff s s bs vCont;C0b:-1",
    "points": "Z0,400140,4 Z1,80100180,4 Z2,400000,2000 Z3,120000000,4000 Z4,80100000,4000 "
    "c c s bc bs z0,400140,4 z2,400000,2000 c",
    "measure": f"{monitor('trace start t')} s {monitor('c')} bs {monitor('profile top')} "
    f"{monitor('starti')} {monitor('watch *$sp')} Hg3 Z2,7ffe0000,10000 c",
    "monitor": f"{monitor('break leaf')} c {monitor('run')} s {monitor('goto 9')} bc c c",
}


def make(seeds: Path, scratch: Path) -> None:
    scenes.make(seeds, scratch)
    scenes.add_scripts(seeds, {name: text.split() for name, text in SESSIONS.items()})
