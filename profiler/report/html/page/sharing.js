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
    return card(
        'Bytes between processors',
        html('div', {class: 'scroller'},
             html('table', {class: 'matrix'},
                  html('thead', {},
                       html('tr', {}, html('th', {}, 'Stored on ↓, loaded on →'),
                            cpus.map(cpu => html('th', {class: 'number'}, cpuName(cpu))))),
                  html('tbody', {},
                       cpus.map(
                           (cpu, from) => html(
                               'tr', {}, html('th', {scope: 'row'}, cpuName(cpu)),
                               bytes[from].map(
                                   (count, to) => html(
                                       'td', {class: 'number heat', style: heatStyle(count, most)},
                                       from !== to && countText(count)))))))));
}

/** @param {Flow} flow */
function movedDataCard(flow)
{
    const rows = [...groupBy(flow.moves, move => move.datum)].map(
        ([datum, moves]) => ({datum, bytes: sumOf(moves, move => move.bytes)}));
    return card('Data that moves',
                table('moved', rows,
                      [
                          datumColumn(flow, row => row.datum),
                          countColumn('Bytes', row => row.bytes, sumOf(rows, row => row.bytes)),
                      ],
                      {page: 6}));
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
    return table(line.address, line.sharers,
                 [
                     textColumn('Processor', sharer => cpuName(sharer.cpu)),
                     partyColumn(flow, 'Function', sharer => sharer.party),
                     datumColumn(flow, sharer => sharer.datum),
                     countColumn('Accesses', sharer => sharer.accesses),
                     textColumn('Bytes of the line', sharer => sharer.stored, byteMap),
                 ],
                 {page: 8});
}

/**
 * @param {Flow} flow
 * @param {SharedLine[]} lines
 */
function sharedLinesCard(flow, lines)
{
    const sought = lines.find(line => line.address === choice('line'));
    const [worst] = rankedBy(lines, line => line.falselyShared ? line.falseMoves
                                                               : line.moves / (line.moves + 1));
    const shown = sought || worst;
    return card(
        'Shared cache lines',
        table('lines', lines,
              [
                  textColumn('Line', line => line.address,
                             line => link(addressWith({line: line.address}), line.address)),
                  datumColumn(flow, line => line.datum),
                  textColumn('Sharing', line => line.falselyShared ? 'false' : 'true',
                             line => line.falselyShared
                                         ? html('b', {class: 'warning'}, 'falsely shared')
                                         : 'truly shared'),
                  countColumn('False moves', line => line.falseMoves),
                  countColumn('Moves', line => line.moves),
              ],
              {page: 6, empty: 'No line went from one processor to another.'}),
        shown && [
            html('h3', {class: sought && 'target'}, `Who used the line at ${shown.address}`),
            lineDetails(flow, shown),
            html('div', {class: 'legend'},
                 ['stored', 'loaded'].map(use => html('span', {}, html('i', {class: use}), use))),
        ]);
}
