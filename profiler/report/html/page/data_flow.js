/* The bytes that functions pass to each other through memory, and their arguments and results. */

const FLOW_LIMITS = [20, 50, 120];

/**
 * @param {Flow} flow
 * @param {number} party
 */
function partyAddress(flow, party)
{
    const {procedure} = flow.parties[party];
    const seat = {cpu: choice('cpu'), thread: choice('thread')};
    return procedure === undefined ? addressOf('flow', {party, ...seat})
                                   : procedureAddress(procedure, {tab: 'data', ...seat});
}

/**
 * @template Row
 * @param {Flow} flow
 * @param {string} title
 * @param {(row: Row) => number} partyOf
 * @returns {Column<Row>}
 */
function partyColumn(flow, title, partyOf)
{
    /** @param {Row} row */
    const nameOf = row => flow.parties[partyOf(row)].name;
    return textColumn(title, nameOf,
                      row => nameLink(partyAddress(flow, partyOf(row)), nameOf(row)));
}

/** Menus that narrow a view to one processor or thread. Each is left out if there is only one. */
async function seatChoosers()
{
    const activity = await loadPart('activity');
    if (!activity)
        return undefined;
    const cpus = indexesOf(activity.cpus).map(cpuName);
    const threads = activity.threads.map(thread => taskName(activity, thread));
    return toolRow(cpus.length > 1 && indexChooser('cpu', 'Processor', cpus),
                   threads.length > 1 && indexChooser('thread', 'Thread', threads));
}

/**
 * The rows of the chosen processor and thread, in groups to be added up.
 * @template {Seat} Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 */
function seatedGroups(rows, keyOf)
{
    const [cpu, thread] = [choice('cpu'), choice('thread')];
    const seated = rows.filter(row => (!cpu || String(row.cpu) === cpu) &&
                                      (!thread || String(row.thread) === thread));
    return [...groupBy(seated, keyOf).values()];
}

/**
 * @param {Transfer[]} transfers
 * @returns {Transfer[]} one for each pair of functions, most bytes first
 */
function summedTransfers(transfers)
{
    const pairs = seatedGroups(transfers, ({from, to}) => `${from} ${to}`);
    const sums = pairs.map(same => ({...same[0], bytes: sumOf(same, row => row.bytes)}));
    return rankedBy(sums, sum => sum.bytes);
}

/**
 * @param {Flow} flow
 * @param {Transfer[]} transfers most bytes first
 * @param {number[]} focus the parties that the view is about
 */
function flowDiagram(flow, transfers, focus)
{
    const size = chosenSize('flows', FLOW_LIMITS);
    const between = transfers.filter(({from, to}) => from !== to);
    const drawn = between.slice(0, size);
    if (!drawn.length)
        return hint('No bytes passed from one function to another.');
    const parties = [...new Set(drawn.flatMap(({from, to}) => [from, to]))];
    /** @param {number} party */
    const traffic = party =>
        sumOf(drawn, ({from, to, bytes}) => from === party || to === party ? bytes : 0);
    const busiest = mostOf(parties, traffic);
    const start = focus.find(party => parties.includes(party)) ?? parties[0];
    const boxes = parties.map(party => {
        const lines = [{text: flow.parties[party].name, href: partyAddress(flow, party)}];
        const kind = classes({start: party === start, sought: focus.includes(party)});
        return {lines, kind, style: heatStyle(traffic(party), busiest)};
    });
    const arrows = drawn.map(({from, to, bytes}) => {
        const [writer, reader] = [from, to].map(party => flow.parties[party].name);
        const title = `${reader} loaded ${countOf(bytes, 'byte')} that ${writer} had stored`;
        const ends = {from: parties.indexOf(from), to: parties.indexOf(to)};
        return {...ends, count: bytes, label: countText(bytes), title};
    });
    return diagram('across', boxes, arrows, [
        sizeChooser('flows', FLOW_LIMITS, between.length),
        span('hint', 'An arrow counts the bytes that its head loaded and its tail had stored.'),
    ]);
}

/**
 * @param {Flow} flow
 * @param {number[]} focus if not empty, only what these parties stored or loaded
 */
function transferCards(flow, focus)
{
    const transfers = summedTransfers(flow.transfers.filter(
        ({from, to}) => !focus.length || focus.includes(from) || focus.includes(to)));
    const list = table('transfers', transfers, {search: 'Find a function'}, [
        partyColumn(flow, 'Stored by', row => row.from),
        partyColumn(flow, 'Loaded by', row => row.to),
        shareColumn('Bytes', row => row.bytes, sumOf(transfers, row => row.bytes)),
    ]);
    return [
        card('Through memory', flowDiagram(flow, transfers, focus)),
        card('Bytes by writer and reader', list),
    ];
}

/**
 * @param {Tally[]} tallies
 * @returns {Tally[]} most frequent first
 */
function summedTallies(tallies)
{
    /** @type {Tally[]} */
    const sums = [...groupBy(tallies, ([value]) => value)].map(
        ([value, same]) => [value, sumOf(same, ([, count]) => count)]);
    return rankedBy(sums, ([, count]) => count);
}

/**
 * @param {Flow} flow
 * @param {number[]} focus
 */
async function passedCard(flow, focus)
{
    const all = (await loadPart('passed'))?.passed || [];
    const own = all.filter(({from, to}) => focus.includes(from) || focus.includes(to));
    const groups =
        seatedGroups(own, ({from, to, result, place}) => [from, to, result, place].join());
    const rows = groups.map(same => {
        const kinds = summedTallies(same.flatMap(row => row.kinds));
        const values = summedTallies(same.flatMap(row => row.values));
        return {...same[0], kinds, values, total: sumOf(kinds, ([, count]) => count)};
    });
    const list = table('passed', rows, {page: 20}, [
        partyColumn(flow, 'Caller', row => row.from),
        partyColumn(flow, 'Callee', row => row.to),
        textColumn('Passed', row => `${row.result ? 'result' : 'argument'} in ${row.place}`),
        countColumn('Times', row => row.total),
        textColumn('Kind', row => String(row.kinds[0]), row => valueChips(row.kinds, row.total)),
        textColumn('Common values, at least', row => String(row.values[0]),
                   row => valueChips(row.values, row.total)),
    ]);
    return card('Arguments and results', list);
}

/**
 * @param {Flow} flow
 * @param {number[]} focus
 */
async function partyCards(flow, focus)
{
    const uses = summedUses(flow.uses.filter(use => focus.includes(use.party)), use => use.datum);
    const globals = table('uses', uses, {}, [datumColumn(flow, use => use.datum), ...useColumns()]);
    return [...transferCards(flow, focus), await passedCard(flow, focus), card('Globals', globals)];
}

function noDataFlow()
{
    return needsOption('data flow', '--flow');
}

/** @param {number} id */
async function showProcedureData(id)
{
    const flow = await loadPart('flow');
    if (!flow)
        return noDataFlow();
    const focus = indexesOf(flow.parties).filter(party => flow.parties[party].procedure === id);
    return focus.length ? [await seatChoosers(), ...await partyCards(flow, focus)]
                        : notice('No data passed to it or from it.');
}

async function showDataFlow()
{
    const flow = await loadPart('flow');
    if (!flow)
        return [html('h1', {}, 'Data flow'), noDataFlow()];
    const party = chosenIndex('party', flow.parties);
    return [
        html('h1', {}, 'Data flow', party !== undefined && ` of ${flow.parties[party].name}`),
        await seatChoosers(),
        ...party === undefined ? transferCards(flow, []) : await partyCards(flow, [party]),
    ];
}
