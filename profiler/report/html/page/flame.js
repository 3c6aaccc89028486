/* The calling contexts as a flame graph, which grows downwards. Colours tell images apart. */

const FLAME_NARROWEST = 1 / 800; // of the width; narrower frames wait for a zoom
const FLAME_NARROWEST_NAMED = 1 / 45;
const FLAME_TINTS = [0, 24, 12, 32, 6]; // in percent; they tell neighbours apart

/**
 * @typedef {object} FlameTree
 * @property {Context[]} contexts
 * @property {Map<number | undefined, number[]>} children the roots are under `undefined`
 */

/** @param {Context} context */
function frameTitle({procedure, inclusive, self, calls})
{
    return `${profile.procedures[procedure].name} (${imageName(procedure)}): inclusive ${
               countText(inclusive)} ` +
           `(${percentText(inclusive, instructionTotal)}), self ${countText(self)}, ${
               countOf(calls, 'call')}`;
}

/**
 * The context, under its callers and over all that it called.
 * @param {FlameTree} tree
 * @param {number | undefined} zoomed
 * @returns {{id: number, depth: number, left: number, width: number}[]}
 */
function placeFrames({contexts, children}, zoomed)
{
    const chain = [];
    for (let id = zoomed; id !== undefined; id = contexts[id].parent)
        chain.push(id);
    const frames = chain.reverse().map((id, i) => ({id, depth: i + 1, left: 0, width: 1}));
    const whole = zoomed === undefined
                      ? sumOf(children.get(undefined) || [], id => contexts[id].inclusive)
                      : contexts[zoomed].inclusive;
    const waiting = [{parent: zoomed, depth: chain.length + 1, start: 0}];
    for (const {parent, depth, start} of waiting) {
        let left = start;
        for (const id of rankedBy(children.get(parent) || [], child => contexts[child].inclusive)) {
            const width = shareOf(contexts[id].inclusive, whole);
            if (width < FLAME_NARROWEST)
                break;
            frames.push({id, depth, left, width});
            waiting.push({parent: id, depth: depth + 1, start: left});
            left += width;
        }
    }
    return frames;
}

/**
 * The instructions with a matching procedure on the stack.
 * @param {Context[]} contexts
 * @param {boolean[]} matches by procedure
 */
function matchedCost(contexts, matches)
{
    /** @type {boolean[]} */
    const inside = [];
    return sumOf(contexts, ({parent, procedure, inclusive}) => {
        const isCounted = parent !== undefined && inside[parent];
        inside.push(isCounted || matches[procedure]);
        return !isCounted && matches[procedure] ? inclusive : 0;
    });
}

async function showFlameGraph()
{
    const heading = html('h1', {}, 'Flame graph');
    const contexts = (await loadPart('contexts'))?.contexts;
    if (!contexts)
        return [heading, notMeasured('calling contexts')];
    const zoomed = chosenIndex('at', contexts);
    const marked = chosenIndex('mark', profile.procedures);
    const frames = placeFrames(
        {contexts, children: groupBy(indexesOf(contexts), id => contexts[id].parent)}, zoomed);
    const images = rankedBy(indexesOf(profile.images), id => profile.images[id].self);
    const graph = html(
        'div', {class: 'flame', style: `--depth: ${mostOf(frames, frame => frame.depth) + 1}`});
    const found = html('span', {class: 'hint', role: 'status'});

    const draw = () => {
        const query = choice('find').toLowerCase();
        const matches = profile.procedures.map(
            ({name}, id) => query ? name.toLowerCase().includes(query) : id === marked);
        const sought = query ? 'Matches' : marked !== undefined && procedureLink(marked);
        fill(found, sought && [
            sought, `: on the stack for ${
                        percentText(matchedCost(contexts, matches), instructionTotal)} of the run`
        ]);
        fill(
            graph,
            html(
                'a',
                {href: addressWith({at: ''}), style: `--depth: 0; width: 100%; ${seriesStyle(-1)}`},
                'all'),
            frames.map(({id, depth, left, width}) => {
                const context = contexts[id];
                const {name, image} = profile.procedures[context.procedure];
                const isMatch = matches[context.procedure];
                return html('a', {
                    href: id === zoomed ? procedureAddress(context.procedure)
                                        : addressWith({at: id}),
                    class: classes({
                        target: id === zoomed,
                        narrow: width < FLAME_NARROWEST_NAMED,
                        match: isMatch,
                        faded: sought && !isMatch
                    }),
                    style: `--depth: ${depth}; left: ${100 * left}%; width: ${100 * width}%; ` +
                               `--tint: ${FLAME_TINTS[context.procedure % FLAME_TINTS.length]}%; ` +
                               seriesStyle(images.indexOf(image)),
                    title: frameTitle(context),
                },
                            name);
            }));
    };
    draw();
    const context = zoomed === undefined ? undefined : contexts[zoomed];
    const markedContexts = indexesOf(contexts).filter(id => contexts[id].procedure === marked);
    return [
        heading,
        card(
            '',
            toolRow(searchBox('find', 'Highlight procedures', draw), found,
                    seriesLegend(images.map(id => profile.images[id].name))),
            context
                ? hint('Zoomed to ', procedureLink(context.procedure),
                       frameTitle(context).slice(profile.procedures[context.procedure].name.length))
                : hint(
                      'A frame is as wide as its inclusive cost. Click one to zoom to it, and again to open its procedure.'),
            graph),
        marked !== undefined && contextsCard(contexts, markedContexts),
    ];
}

/**
 * Leads to a procedure's frames, however narrow they are.
 * @param {Context[]} contexts
 * @param {number[]} ids
 */
function contextsCard(contexts, ids)
{
    const SHOWN_CALLS = 4;
    /** @param {number} leaf */
    const chainText = leaf => {
        const names = [];
        /** @type {number | undefined} */
        let id = leaf;
        for (; id !== undefined && names.length < SHOWN_CALLS; id = contexts[id].parent)
            names.unshift(profile.procedures[contexts[id].procedure].name);
        return (id === undefined ? names : ['…', ...names]).join(' › ');
    };
    return card(
        'Its contexts', table('contexts', ids, [
            textColumn('Context', chainText, id => link(addressWith({at: id}), chainText(id))),
            ...costColumns(id => contexts[id], instructionTotal),
        ]));
}
