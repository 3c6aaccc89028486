/* Threads and processes. A task is either. */

/**
 * @param {Activity} activity
 * @param {Process} task
 */
function taskName({processes}, {name, run, id})
{
    const isMerged = processes[0].run !== processes[processes.length - 1].run;
    return `${name} ${isMerged ? `${run}:` : ''}${id}`;
}

/**
 * @param {Activity} activity
 * @param {'thread' | 'process'} kind
 * @param {number} id
 */
function taskOf(activity, kind, id)
{
    return (kind === 'thread' ? activity.threads : activity.processes)[id];
}

/**
 * @template Row
 * @param {Activity} activity
 * @param {'thread' | 'process'} kind
 * @param {(row: Row) => number} idOf
 * @returns {Column<Row>}
 */
function taskColumn(activity, kind, idOf)
{
    /** @param {Row} row */
    const nameOf = row => taskName(activity, taskOf(activity, kind, idOf(row)));
    return textColumn(kind === 'thread' ? 'Thread' : 'Process', nameOf,
                      row => link(addressOf(kind, {id: idOf(row)}), nameOf(row)));
}

/**
 * @param {Process[]} tasks
 * @returns {Column<number>[]}
 */
function taskCostColumns(tasks)
{
    const hottest = tasks.map(task => rankedBy(task.costs, cost => cost.self)[0]);
    return [
        countColumn('Instructions', id => tasks[id].instructions, instructionTotal),
        textColumn('Hottest procedure',
                   id => hottest[id] ? profile.procedures[hottest[id].procedure].name : '',
                   id => hottest[id] && procedureLink(hottest[id].procedure)),
    ];
}

/**
 * @param {Activity} activity
 * @param {number[]} ids
 */
function threadsCard(activity, ids)
{
    const {threads} = activity;
    const end = mostOf(threads, thread => thread.end);
    /** @param {number} id */
    const lifetime = id => html('span', {
        class: 'lifetime',
        title: `events ${countText(threads[id].start)} to ${countText(threads[id].end)}`
    },
                                html('i', {
                                    style: `left: ${percentText(threads[id].start, end)}; width: ${
                                        percentText(threads[id].end - threads[id].start, end)}`
                                }));
    return card('Threads',
                table('threads', ids,
                      [
                          taskColumn(activity, 'thread', id => id),
                          taskColumn(activity, 'process', id => threads[id].process),
                          ...taskCostColumns(threads),
                          {
                              ...countColumn('Lifetime', id => threads[id].end - threads[id].start),
                              cell: lifetime
                          },
                      ],
                      {page: 30}));
}

/**
 * @param {Activity} activity
 * @param {number} procedure
 */
function threadsOfProcedureCard(activity, procedure)
{
    const rows = activity.threads.flatMap(
        ({costs}, thread) =>
            costs.filter(cost => cost.procedure === procedure).map(cost => ({thread, cost})));
    return card('By thread', table('threads', rows, [
                    taskColumn(activity, 'thread', row => row.thread),
                    ...costColumns((/** @type {{cost: Cost}} */ row) => row.cost,
                                   profile.procedures[procedure].inclusive),
                ]));
}

/** @param {Process} task */
function taskCostsCard({costs, instructions})
{
    return card('Procedures',
                table('costs', costs,
                      [
                          procedureColumn('Procedure', cost => cost.procedure),
                          textColumn('Image', cost => imageName(cost.procedure)),
                          ...costColumns((/** @type {Cost} */ cost) => cost, instructions),
                      ],
                      {
                          page: 30,
                          search: 'Find a procedure',
                          empty: 'Of very many threads, the smallest keep only their totals.'
                      }));
}

async function showThreads()
{
    const heading = html('h1', {}, 'Threads and processes');
    const activity = await loadPart('activity');
    if (!activity)
        return [heading, notMeasured('record of threads')];
    return [
        heading,
        card('Processes', table('processes', indexesOf(activity.processes),
                                [
                                    taskColumn(activity, 'process', id => id),
                                    ...taskCostColumns(activity.processes)
                                ])),
        threadsCard(activity, indexesOf(activity.threads)),
    ];
}

async function showThread()
{
    const activity = await loadPart('activity');
    const id = chosenIndex('id', activity?.threads || []);
    if (!activity || id === undefined)
        return notice('This profile has no such thread.');
    const thread = activity.threads[id];
    return [
        html('h1', {}, `Thread ${taskName(activity, thread)}`),
        hint('In process ',
             link(addressOf('process', {id: thread.process}),
                  taskName(activity, activity.processes[thread.process])),
             hasPart('flow') &&
                 [
                     ' · ', link(addressOf('flow', {thread: id}), 'Its data flow'), ' · ',
                     link(addressOf('globals', {thread: id}), 'Its globals')
                 ]),
        figures(figure('instructions', thread.instructions, instructionTotal),
                figure('first event', thread.start), figure('last event', thread.end)),
        taskCostsCard(thread),
    ];
}

async function showProcess()
{
    const activity = await loadPart('activity');
    const id = chosenIndex('id', activity?.processes || []);
    if (!activity || id === undefined)
        return notice('This profile has no such process.');
    const process = activity.processes[id];
    return [
        html('h1', {}, `Process ${taskName(activity, process)}`),
        figures(figure('instructions', process.instructions, instructionTotal)),
        threadsCard(
            activity,
            indexesOf(activity.threads).filter(thread => activity.threads[thread].process === id)),
        taskCostsCard(process),
    ];
}
