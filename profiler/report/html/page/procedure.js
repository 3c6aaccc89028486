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
    return card(end === 'caller' ? 'Callers' : 'Callees',
                table(end, arcs,
                      [
                          procedureColumn('Procedure', arc => arc[end]),
                          measured('inclusive') && countColumn('Inclusive', arc => arc.inclusive,
                                                               profile.procedures[id].inclusive),
                          countColumn('Calls', arc => arc.calls),
                      ],
                      {page: 20}));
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

async function showProcedure()
{
    const id = chosenIndex('id', profile.procedures);
    if (id === undefined)
        return notice('This profile has no such procedure.');
    const procedure = profile.procedures[id];
    const tab = Object.keys(procedureTabs).find(name => name === choice('tab')) || 'calls';
    return [
        banner(procedure.name,
               [
                   `At ${procedure.address} in `,
                   link(addressOf('procedures', {image: procedure.image}), imageName(id)),
                   ...hasPart('contexts')
                       ? [' · ', link(addressOf('flame', {mark: id}), 'Find it in the flame graph')]
                       : []
               ],
               figures(measured('instructions') && figure('self', procedure.self, instructionTotal),
                       measured('inclusive') &&
                           figure('inclusive', procedure.inclusive, instructionTotal),
                       figure('calls', procedure.calls),
                       measured('instructions') && figure('cycles, estimated', procedure.cycles),
                       profile.caches.map(
                           ({name, misses}, i) =>
                               figure(missesTitle(name), procedure.misses?.[i] || 0, misses)))),
        html('nav', {class: 'tabs', 'aria-label': 'Views of the procedure'},
             Object.entries(procedureTabs)
                 .map(([name, {title}]) => html('a', {
                          href: procedureAddress(id, {tab: name}),
                          'aria-current': name === tab && 'page'
                      },
                                                title))),
        html('div', {}, await procedureTabs[tab].show(id)),
    ];
}
