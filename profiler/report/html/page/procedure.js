/* One procedure: its totals, its callers and callees, and tabs for its other views. */

/** @type {Record<string, {title: string, show: (id: number) => Content | Promise<Content>}>} */
const procedureTabs = {
    calls: {title: 'Callers and callees', show: showCalls},
    source: {title: 'Source', show: showSource},
    assembly: {title: 'Assembly', show: showAssembly},
    graph: {title: 'Control flow', show: showControlFlow},
    data: {title: 'Data', show: showProcedureData},
};

/**
 * @param {number} id
 * @param {'caller' | 'callee'} end which end of its arcs to list
 */
function arcsCard(id, end)
{
    const arcs = profile.arcs.filter(arc => arc[end === 'caller' ? 'callee' : 'caller'] === id);
    const {inclusive} = profile.procedures[id];
    const list = table(end, arcs, {page: 20}, [
        procedureColumn(arc => arc[end]),
        measured('inclusive') && shareColumn('Inclusive', arc => arc.inclusive, inclusive),
        countColumn('Calls', arc => arc.calls),
    ]);
    return card(end === 'caller' ? 'Callers' : 'Callees', list);
}

/** @param {number} id */
async function showCalls(id)
{
    const activity = await loadPart('activity');
    return [
        sideBySide(arcsCard(id, 'caller'), arcsCard(id, 'callee')),
        activity && activity.threads.length > 1 && threadsOfProcedureCard(activity, id),
    ];
}

/** @param {Procedure} procedure */
function procedureFigures({self, inclusive, calls, cycles, misses = []})
{
    return figures(isCounted(self) && figure('self', self, instructionTotal),
                   measured('inclusive') && figure('inclusive', inclusive, instructionTotal),
                   figure('calls', calls), isCounted(self) && figure('cycles, estimated', cycles),
                   profile.caches.map((cache, i) => figure(missesTitle(cache.name), misses[i] || 0,
                                                           cache.misses)));
}

async function showProcedure()
{
    const id = chosenIndex('id', profile.procedures);
    if (id === undefined)
        return notice('This profile has no such procedure.');
    const procedure = profile.procedures[id];
    const where = [`At ${procedure.address} in `, imageLink(procedure.image)];
    if (hasPart('contexts'))
        where.push(' · ', link(addressOf('flame', {mark: id}), 'Find it in the flame graph'));
    const shown = Object.keys(procedureTabs).find(tab => tab === choice('tab')) || 'calls';
    const tabs = html('nav', {class: 'tabs', 'aria-label': 'Views of the procedure'});
    for (const [tab, {title}] of Object.entries(procedureTabs))
        tabs.append(tabLink(procedureAddress(id, {tab}), title, tab === shown));
    return [
        banner(procedure.name, where, procedureFigures(procedure)),
        tabs,
        html('div', {}, await procedureTabs[shown].show(id)),
    ];
}
