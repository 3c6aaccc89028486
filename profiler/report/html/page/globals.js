/* Which functions read and modify each global. */

/** @typedef {Use & {sharers: number}} UseSum `sharers` counts the functions in it */

/**
 * @param {Use[]} uses
 * @param {(use: Use) => number} keyOf
 * @returns {UseSum[]}
 */
function summedUses(uses, keyOf)
{
    return seatedGroups(uses, keyOf).map(same => ({
                                             ...same[0],
                                             reads: sumOf(same, use => use.reads),
                                             writes: sumOf(same, use => use.writes),
                                             sharers: new Set(same.map(use => use.party)).size,
                                         }));
}

/** @returns {Column<UseSum>[]} */
function useColumns()
{
    return [
        countColumn('Accesses', use => use.reads + use.writes),
        countColumn('Reads', use => use.reads),
        countColumn('Writes', use => use.writes),
    ];
}

/**
 * @param {Flow} flow
 * @param {number} id
 */
function datumLink(flow, id)
{
    const {name} = flow.data[id];
    return html('a', {href: addressOf('global', {id}), class: 'name', title: name}, name);
}

/**
 * @template Row
 * @param {Flow} flow
 * @param {(row: Row) => number} datumOf
 * @returns {Column<Row>}
 */
function datumColumn(flow, datumOf)
{
    return textColumn('Data', row => flow.data[datumOf(row)].name,
                      row => datumLink(flow, datumOf(row)));
}

async function showGlobals()
{
    const heading = html('h1', {}, 'Globals');
    const flow = await loadPart('flow');
    if (!flow)
        return [heading, noDataFlow()];
    return [
        heading, toolRow(await seatChoosers()),
        card('', table('globals', summedUses(flow.uses, use => use.datum),
                       [
                           datumColumn(flow, use => use.datum),
                           textColumn('Image', use => flow.data[use.datum].image),
                           ...useColumns(),
                           countColumn('Functions', use => use.sharers),
                           {
                               ...countColumn('Size', use => flow.data[use.datum].size),
                               cell: use => flow.data[use.datum].size > 0 &&
                                            countText(flow.data[use.datum].size)
                           },
                       ],
                       {page: 100, search: 'Find a global'}))
    ];
}

async function showGlobal()
{
    const flow = await loadPart('flow');
    const id = chosenIndex('id', flow?.data || []);
    if (!flow || id === undefined)
        return notice('This profile has no such global.');
    const {name, image, address, size, global} = flow.data[id];
    const uses = flow.uses.filter(use => use.datum === id);
    const moves = flow.moves.filter(move => move.datum === id);
    const lines = flow.lines.filter(line => line.sharers.some(sharer => sharer.datum === id));
    return [
        html('h1', {}, name),
        size > 0 && hint(`${countOf(size, 'byte')} at ${address} in ${image}`),
        global && toolRow(await seatChoosers()),
        global && card('Functions that use it',
                       table('uses', summedUses(uses, use => use.party),
                             [partyColumn(flow, 'Function', use => use.party), ...useColumns()],
                             {page: 30})),
        moves.length > 0 && movesCard(moves),
        lines.length > 0 && sharedLinesCard(flow, lines),
    ];
}
