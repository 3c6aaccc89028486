/* The processors, side by side. */

/** @param {number} cpu */
function cpuName(cpu)
{
    return `CPU ${cpu}`;
}

/** @param {Cpu[]} cpus */
function costsByCpuCard(cpus)
{
    const costs = cpus.map(cpu => new Map(cpu.costs.map(cost => [cost.procedure, cost.self])));
    const ids = indexesOf(profile.procedures).filter(id => costs.some(own => own.has(id)));
    /** @type {Column<number>[]} */
    const perCpu = costs.map(
        (own, cpu) => shareColumn(cpuName(cpu), id => own.get(id) || 0, cpus[cpu].instructions));
    const list = table('costs', ids, {search: 'Find a procedure'}, [
        procedureColumn(id => id),
        cpus.length > 1 && countColumn('All', id => profile.procedures[id].self),
        ...perCpu,
    ]);
    return card('Self cost on each processor', list);
}

/**
 * @param {Flow} flow
 * @param {Cpu[]} cpus
 */
function flowByCpuCard(flow, cpus)
{
    const transfers = groupBy(flow.transfers, row => row.cpu);
    const uses = groupBy(flow.uses, row => row.cpu);
    const all = indexesOf(cpus);
    const loaded = all.map(cpu => sumOf(transfers.get(cpu) || [], row => row.bytes));
    const moved = all.map(cpu => sumOf(flow.moves, move => move.to === cpu ? move.bytes : 0));
    const reads = all.map(cpu => sumOf(uses.get(cpu) || [], use => use.reads));
    const writes = all.map(cpu => sumOf(uses.get(cpu) || [], use => use.writes));
    /**
     * @param {string} title
     * @param {number[]} counts
     * @param {string} view
     * @returns {Column<number>}
     */
    const linked = (title, counts, view) => countColumn(
        title, cpu => counts[cpu], cpu => link(addressOf(view, {cpu}), countText(counts[cpu])));
    const list = table('data', all, {keepOrder: true}, [
        textColumn('Processor', cpuName),
        linked('Bytes loaded', loaded, 'flow'),
        countColumn('From other processors', cpu => moved[cpu],
                    cpu => countWithBar(moved[cpu], loaded[cpu])),
        linked('Reads of globals', reads, 'globals'),
        linked('Writes of globals', writes, 'globals'),
    ]);
    return card('Data on each processor', list);
}

/** @param {Cpu[]} cpus */
async function sharingCards(cpus)
{
    if (cpus.length < 2)
        return [hint('Only one processor ran. Give ', codeText('--cpus'),
                     ' to spread threads and processes over more.')];
    const flow = await loadPart('flow');
    if (!flow)
        return [noDataFlow()];
    return [
        flowByCpuCard(flow, cpus),
        flow.moves.length > 0 && sideBySide(movesCard(flow.moves), movedDataCard(flow)),
        sharedLinesCard(flow, flow.lines),
    ];
}

async function showProcessors()
{
    const heading = html('h1', {}, 'Processors');
    const activity = await loadPart('activity');
    if (!activity?.cpus.length)
        return [heading, notMeasured('record of processors')];
    const {cpus} = activity;
    return [
        heading,
        figures(cpus.map(({instructions}, cpu) =>
                             figure(cpuName(cpu), instructions, instructionTotal))),
        timelineCard(activity),
        costsByCpuCard(cpus),
        ...await sharingCards(cpus),
    ];
}
