/* Which functions read and modify each global. */

/** @typedef {Use & {sharers: number}} UseSum `sharers` counts the functions in it */

/**
 * @param {Use[]} uses
 * @param {(use: Use) => number} keyOf
 * @returns {UseSum[]}
 */
function summedUses(uses, keyOf)
{
    return seatedGroups(uses, keyOf).map(same => {
        const reads = sumOf(same, use => use.reads);
        const writes = sumOf(same, use => use.writes);
        return {...same[0], reads, writes, sharers: new Set(same.map(use => use.party)).size};
    });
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
 * @template Row
 * @param {Flow} flow
 * @param {(row: Row) => number} datumOf
 * @returns {Column<Row>}
 */
function datumColumn(flow, datumOf)
{
    /** @param {Row} row */
    const nameOf = row => flow.data[datumOf(row)].name;
    return textColumn('Data', nameOf,
                      row => nameLink(addressOf('global', {id: datumOf(row)}), nameOf(row)));
}

async function showGlobals()
{
    const heading = html('h1', {}, 'Globals');
    const flow = await loadPart('flow');
    if (!flow)
        return [heading, noDataFlow()];
    /** @param {UseSum} use */
    const sizeOf = use => flow.data[use.datum].size;
    const uses = summedUses(flow.uses, use => use.datum);
    const list = table('globals', uses, {page: 100, search: 'Find a global'}, [
        datumColumn(flow, use => use.datum),
        textColumn('Image', use => flow.data[use.datum].image),
        ...useColumns(),
        countColumn('Functions', use => use.sharers),
        countColumn('Size', sizeOf, use => sizeOf(use) > 0 && countText(sizeOf(use))),
    ]);
    return [heading, await seatChoosers(), card('', list)];
}

async function showGlobal()
{
    const flow = await loadPart('flow');
    const id = chosenIndex('id', flow?.data || []);
    if (!flow || id === undefined)
        return notice('This profile has no such global.');
    const {name, image, address, size, global} = flow.data[id];
    const uses = summedUses(flow.uses.filter(use => use.datum === id), use => use.party);
    const users = table('uses', uses, {page: 30},
                        [partyColumn(flow, 'Function', use => use.party), ...useColumns()]);
    const moves = flow.moves.filter(move => move.datum === id);
    const lines = flow.lines.filter(line => line.sharers.some(sharer => sharer.datum === id));
    return [
        html('h1', {}, name),
        size > 0 && hint(`${countOf(size, 'byte')} at ${address} in ${image}`),
        global && await seatChoosers(),
        global && card('Functions that use it', users),
        moves.length > 0 && movesCard(moves),
        lines.length > 0 && sharedLinesCard(flow, lines),
    ];
}
