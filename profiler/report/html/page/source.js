/* A procedure's source, file by file. */

/**
 * @param {number} id
 * @param {number} line
 * @param {string | undefined} text
 * @param {Insn[]} insns
 */
function lineCells(id, line, text, insns)
{
    const [hottest] = rankedBy(insns, insn => insn.count);
    const href = hottest && procedureAddress(id, {tab: 'assembly', at: hottest.offset});
    const calls = insns.flatMap(insn => insn.targets || []).filter(to => to.count && to.call);
    const callees =
        firstFew([...new Set(calls.map(to => to.procedure))], TARGETS_AT_FIRST,
                 callee => span('destination', '→ ', procedureLink(callee, {tab: 'source'})));
    return [
        td('number quiet', href ? link(href, String(line)) : String(line)),
        td('text', text),
        td('rest', callees),
    ];
}

/**
 * One file's lines in order: those that have code, and those around them that could be read.
 * @param {number} id
 * @param {Code} code
 * @param {string} file
 * @param {Map<string, Insn[]>} insnsByLine
 * @param {number} hottest
 */
function sourceCard(id, code, file, insnsByLine, hottest)
{
    const texts =
        new Map(code.source.filter(row => row.file === file).map(row => [row.line, row.text]));
    const withCode = code.lines.filter(row => row.file === file).map(row => row.line);
    const numbers = [...new Set([...texts.keys(), ...withCode])].sort((a, b) => a - b);
    const sought = choice('line');
    const rows = numbers.map((line, i) => {
        const insns = insnsByLine.get(lineKey({file, line})) || [];
        const count = sumOf(insns, insn => insn.count);
        const isTarget = lineText({file, line}) === sought;
        const apart = i && texts.size && numbers[i - 1] !== line - 1;
        const kind = classes({line: true, apart, unrun: insns.length && !count, target: isTarget});
        const cells =
            () => [...costCells(insns, hottest), ...lineCells(id, line, texts.get(line), insns)];
        return {count, isTarget, draw: () => [html('tr', {class: kind}, cells())]};
    });
    const unread = 'This file could not be read when the report was made, so its text is missing.';
    return card(file, !texts.size && notice(unread),
                listingTable(['Line', 'Source', 'Calls'], rows));
}

/** @param {number} id */
async function showSource(id)
{
    if (!measured('instructions'))
        return notMeasured('instruction counts');
    const code = await loadCode(id);
    if (!code.lines.length)
        return notice('This procedure has no source lines. Build it with ', codeText('-g'),
                      ' to get them, or see its ',
                      link(procedureAddress(id, {tab: 'assembly'}), 'assembly'), '.');
    const placed = code.insns.filter(insn => insn.line !== undefined);
    /** @param {Insn} insn */
    const lineOf = insn => code.lines[Number(insn.line)];
    const insnsByLine = groupBy(placed, insn => lineKey(lineOf(insn)));
    const hottest = mostOf([...insnsByLine.values()], insns => sumOf(insns, insn => insn.count));
    const files = new Set(placed.map(insn => lineOf(insn).file));
    return [
        hottestLink(id, code, 'source'),
        ...[...files].map(file => sourceCard(id, code, file, insnsByLine, hottest))
    ];
}
