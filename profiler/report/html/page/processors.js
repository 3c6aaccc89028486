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
    return card('Self cost on each processor',
                table('costs', ids,
                      [
                          procedureColumn('Procedure', id => id),
                          cpus.length > 1 && countColumn('All', id => profile.procedures[id].self),
                          ...cpus.map(({instructions}, cpu) => countColumn(
                                          cpuName(cpu),
                                          (/** @type {number} */ id) => costs[cpu].get(id) || 0,
                                          instructions)),
                      ],
                      {search: 'Find a procedure'}));
}

/**
 * @param {Flow} flow
 * @param {Cpu[]} cpus
 */
function flowByCpuCard(flow, cpus)
{
    const transfers = groupBy(flow.transfers, row => row.cpu);
    const uses = groupBy(flow.uses, row => row.cpu);
    const rows = cpus.map((_, cpu) => ({
                              cpu,
                              loaded: sumOf(transfers.get(cpu) || [], row => row.bytes),
                              received: sumOf(flow.moves, move => move.to === cpu ? move.bytes : 0),
                              reads: sumOf(uses.get(cpu) || [], use => use.reads),
                              writes: sumOf(uses.get(cpu) || [], use => use.writes),
                          }));
    return card(
        'Data on each processor',
        table('data', rows,
              [
                  textColumn('Processor', row => cpuName(row.cpu),
                             ({cpu}) => link(addressOf('flow', {cpu}), cpuName(cpu))),
                  countColumn('Bytes loaded', row => row.loaded),
                  {
                      ...countColumn('From other processors', row => row.received),
                      cell: row => countWithBar(row.received, row.loaded)
                  },
                  {
                      ...countColumn('Reads of globals', row => row.reads),
                      cell: ({cpu, reads}) => link(addressOf('globals', {cpu}), countText(reads))
                  },
                  countColumn('Writes of globals', row => row.writes),
              ],
              {keepOrder: true}));
}

/** @param {Cpu[]} cpus */
async function sharingCards(cpus)
{
    if (cpus.length < 2)
        return [hint('Only one processor ran. Give ', html('code', {}, '--cpus'),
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
