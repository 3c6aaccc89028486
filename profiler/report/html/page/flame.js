/* The calling contexts as a flame graph, which grows downwards. Colours tell images apart. */

const FLAME_NARROWEST = 1 / 800; // of the width; narrower frames wait for a zoom
const FLAME_NARROWEST_NAMED = 1 / 45;
const FLAME_TINTS = [0, 24, 12, 32, 6]; // in percent; they tell neighbours apart

/** @typedef {{id: number, depth: number, left: number, width: number}} Frame */

/** @param {Context} context */
function contextCosts({inclusive, self, calls})
{
    const share = percentText(inclusive, instructionTotal);
    return `inclusive ${countText(inclusive)} (${share}), self ${countText(self)}, ` +
           countOf(calls, 'call');
}

/**
 * The context, under its callers and over all that it called.
 * @param {Context[]} contexts
 * @param {number | undefined} zoomed
 * @returns {Frame[]}
 */
function placeFrames(contexts, zoomed)
{
    const children = groupBy(indexesOf(contexts), id => contexts[id].parent);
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

/**
 * @param {Frame} frame
 * @param {Context} context
 * @param {boolean} isZoomed
 * @param {number} color
 */
function drawFrame({id, depth, left, width}, context, isZoomed, color)
{
    const {procedure} = context;
    const {name} = profile.procedures[procedure];
    const tint = FLAME_TINTS[procedure % FLAME_TINTS.length];
    const attributes = {
        href: isZoomed ? procedureAddress(procedure) : addressWith({at: id}),
        class: classes({target: isZoomed, narrow: width < FLAME_NARROWEST_NAMED}),
        style:
            `--depth: ${depth}; --tint: ${tint}%;` + acrossStyle(left, width) + seriesStyle(color),
        title: `${name} (${imageName(procedure)}): ${contextCosts(context)}`,
    };
    return html('a', attributes, name);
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
    const list = table('contexts', ids, {page: 4}, [
        textColumn('Context', chainText, id => link(addressWith({at: id}), chainText(id))),
        ...costColumns(id => contexts[id], instructionTotal),
    ]);
    return card('Its contexts', list);
}

/**
 * @param {Context[]} contexts
 * @param {number | undefined} marked the procedure to highlight while nothing is searched for
 */
function flameCard(contexts, marked)
{
    const zoomed = chosenIndex('at', contexts);
    const frames = placeFrames(contexts, zoomed);
    const images = rankedBy(indexesOf(profile.images), id => profile.images[id].self);
    const drawn = frames.map(frame => {
        const context = contexts[frame.id];
        const color = images.indexOf(profile.procedures[context.procedure].image);
        return drawFrame(frame, context, frame.id === zoomed, color);
    });
    const style = `--depth: ${mostOf(frames, frame => frame.depth) + 1}`;
    const root = html('a', {href: addressWith({at: ''}), class: 'root'}, 'all');
    const graph = html('div', {class: 'flame', style}, root, drawn);
    const found = html('span', {class: 'hint', role: 'status'});

    const highlight = () => {
        const query = choice('find').toLowerCase();
        const matches = profile.procedures.map(
            ({name}, id) => query ? name.toLowerCase().includes(query) : id === marked);
        const sought = query ? 'Matches' : marked !== undefined && procedureLink(marked);
        const share = percentText(matchedCost(contexts, matches), instructionTotal);
        fill(found, sought && [sought, `: on the stack for ${share} of the run`]);
        graph.classList.toggle('searched', Boolean(sought));
        for (const [i, frame] of frames.entries())
            drawn[i].classList.toggle('match', matches[contexts[frame.id].procedure]);
    };
    highlight();
    const legend = seriesLegend(images.map(id => profile.images[id].name));
    const help = zoomed === undefined
                     ? hint('A frame is as wide as its inclusive cost. ',
                            'Click one to zoom to it, and again to open its procedure.')
                     : hint(procedureLink(contexts[zoomed].procedure),
                            `: ${contextCosts(contexts[zoomed])}`);
    return card('', toolRow(searchBox('find', 'Highlight procedures', highlight), found, legend),
                help, graph);
}

async function showFlameGraph()
{
    const heading = html('h1', {}, 'Flame graph');
    const contexts = (await loadPart('contexts'))?.contexts;
    if (!contexts)
        return [heading, notMeasured('calling contexts')];
    const marked = chosenIndex('mark', profile.procedures);
    const own = indexesOf(contexts).filter(id => contexts[id].procedure === marked);
    return [heading, own.length > 0 && contextsCard(contexts, own), flameCard(contexts, marked)];
}
