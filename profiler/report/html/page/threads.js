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
        shareColumn('Instructions', id => tasks[id].instructions, instructionTotal),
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
    const last = mostOf(threads, thread => thread.end);
    /** @param {number} id */
    const lifetime = id => {
        const {start, end} = threads[id];
        const bar =
            html('i', {style: acrossStyle(shareOf(start, last), shareOf(end - start, last))});
        const title = `events ${countText(start)} to ${countText(end)}`;
        return html('span', {class: 'lifetime', title}, bar);
    };
    const list = table('threads', ids, {page: 30}, [
        taskColumn(activity, 'thread', id => id),
        taskColumn(activity, 'process', id => threads[id].process),
        ...taskCostColumns(threads),
        countColumn('Lifetime', id => threads[id].end - threads[id].start, lifetime),
    ]);
    return card('Threads', list);
}

/**
 * @param {Activity} activity
 * @param {number} procedure
 */
function threadsOfProcedureCard(activity, procedure)
{
    const rows = activity.threads.flatMap(({costs}, thread) => {
        const cost = costs.find(row => row.procedure === procedure);
        return cost ? {...cost, thread} : [];
    });
    const list = table('threads', rows, {}, [
        taskColumn(activity, 'thread', row => row.thread),
        ...costColumns(row => row, profile.procedures[procedure].inclusive),
    ]);
    return card('By thread', list);
}

/** @param {Process} task */
function taskCostsCard({costs, instructions})
{
    const empty = 'Of very many threads, the smallest keep only their totals.';
    const list = table('costs', costs, {page: 30, search: 'Find a procedure', empty}, [
        procedureColumn(cost => cost.procedure),
        textColumn('Image', cost => imageName(cost.procedure)),
        ...costColumns(cost => cost, instructions),
    ]);
    return card('Procedures', list);
}

async function showThreads()
{
    const heading = html('h1', {}, 'Threads and processes');
    const activity = await loadPart('activity');
    if (!activity)
        return [heading, notMeasured('record of threads')];
    const processes = table('processes', indexesOf(activity.processes), {}, [
        taskColumn(activity, 'process', id => id),
        ...taskCostColumns(activity.processes),
    ]);
    return [
        heading, card('Processes', processes), threadsCard(activity, indexesOf(activity.threads))
    ];
}

async function showThread()
{
    const activity = await loadPart('activity');
    const id = chosenIndex('id', activity?.threads || []);
    if (!activity || id === undefined)
        return notice('This profile has no such thread.');
    const thread = activity.threads[id];
    const process = taskName(activity, activity.processes[thread.process]);
    const links = ['In process ', link(addressOf('process', {id: thread.process}), process)];
    if (hasPart('flow')) {
        links.push(' · ', link(addressOf('flow', {thread: id}), 'Its data flow'));
        links.push(' · ', link(addressOf('globals', {thread: id}), 'Its globals'));
    }
    const totals = figures(figure('instructions', thread.instructions, instructionTotal),
                           figure('first event', thread.start), figure('last event', thread.end));
    return [banner(`Thread ${taskName(activity, thread)}`, links, totals), taskCostsCard(thread)];
}

async function showProcess()
{
    const activity = await loadPart('activity');
    const id = chosenIndex('id', activity?.processes || []);
    if (!activity || id === undefined)
        return notice('This profile has no such process.');
    const process = activity.processes[id];
    const own =
        indexesOf(activity.threads).filter(thread => activity.threads[thread].process === id);
    const totals = figures(figure('instructions', process.instructions, instructionTotal));
    return [
        banner(`Process ${taskName(activity, process)}`, countOf(own.length, 'thread'), totals),
        threadsCard(activity, own),
        taskCostsCard(process),
    ];
}
