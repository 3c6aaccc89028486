/* The data that moves between processors, and the cache lines that they take from each other. */

const LINE_BYTES = 64;

/** @param {Move[]} moves */
function movesCard(moves)
{
    const cpus = [...new Set(moves.flatMap(({from, to}) => [from, to]))].sort((a, b) => a - b);
    const pairs = groupBy(moves, ({from, to}) => `${from} ${to}`);
    const bytes = cpus.map(
        from => cpus.map(to => sumOf(pairs.get(`${from} ${to}`) || [], move => move.bytes)));
    const most = mostOf(bytes.flat(), count => count);
    const rows = cpus.map((cpu, from) => {
        const cells =
            bytes[from].map((count, to) => heatCell(from !== to && countText(count), count, most));
        return html('tr', {}, html('th', {scope: 'row'}, cpuName(cpu)), cells);
    });
    const headings = [
        html('th', {}, 'Stored on ↓, loaded on →'),
        ...cpus.map(cpu => html('th', {class: 'number'}, cpuName(cpu))),
    ];
    return card('Bytes between processors',
                tableFrame('matrix', headings, html('tbody', {}, rows)));
}

/** @param {Flow} flow */
function movedDataCard(flow)
{
    const groups = [...groupBy(flow.moves, move => move.datum).values()];
    const rows = groups.map(same => ({...same[0], bytes: sumOf(same, move => move.bytes)}));
    const list = table('moved', rows, {page: 6}, [
        datumColumn(flow, row => row.datum),
        shareColumn('Bytes', row => row.bytes, sumOf(rows, row => row.bytes)),
    ]);
    return card('Data that moves', list);
}

/** @param {Sharer} sharer */
function byteMap({loaded, stored})
{
    /**
     * @param {string} mask
     * @param {number} byte
     */
    const has = (mask, byte) => Boolean(BigInt(mask) >> BigInt(byte) & BigInt(1));
    return html('span', {class: 'bytes'}, Array.from({length: LINE_BYTES}, (_, byte) => {
        const use = has(stored, byte) ? 'stored' : has(loaded, byte) ? 'loaded' : 'unused';
        return html('i', {class: use, title: `byte ${byte}: ${use}`});
    }));
}

/**
 * @param {Flow} flow
 * @param {SharedLine} line
 */
function lineDetails(flow, line)
{
    const list = table('sharers', line.sharers, {page: 8}, [
        textColumn('Processor', sharer => cpuName(sharer.cpu)),
        partyColumn(flow, 'Function', sharer => sharer.party),
        datumColumn(flow, sharer => sharer.datum),
        countColumn('Accesses', sharer => sharer.accesses),
        textColumn('Bytes of the line', sharer => sharer.stored, byteMap),
    ]);
    const legend = ['stored', 'loaded'].map(use => span('', html('i', {class: use}), use));
    return [list, span('legend', legend)];
}

/**
 * Under the table is the line that was clicked, or else the worst.
 * @param {Flow} flow
 * @param {SharedLine[]} lines
 */
function sharedLinesCard(flow, lines)
{
    /** @param {SharedLine} line */
    const lineAddress = line => addressWith({line: flow.lines.indexOf(line)});
    /** @param {SharedLine} line */
    const verdict = line => line.falselyShared ? 'falsely shared' : 'truly shared';
    const empty = 'No line went from one processor to another.';
    const list = table('lines', lines, {page: 6, empty}, [
        textColumn('Line', line => line.address, line => link(lineAddress(line), line.address)),
        datumColumn(flow, line => line.datum),
        textColumn('Sharing', verdict,
                   line => span(line.falselyShared ? 'warning' : '', verdict(line))),
        countColumn('False moves', line => line.falseMoves),
        countColumn('Moves', line => line.moves),
    ]);
    const sought = chosenIndex('line', flow.lines);
    const shown =
        sought === undefined ? rankedBy(lines, line => line.falseMoves)[0] : flow.lines[sought];
    const heading = html('h3', {class: classes({target: sought !== undefined})});
    return card('Shared cache lines', list, shown && [
        fill(heading, `Who used the line at ${shown.address}`), ...lineDetails(flow, shown)
    ]);
}
