/* A procedure's control-flow graph, as far as it ran. Of a large one it draws the hottest blocks.
 */

const BLOCK_LIMITS = [40, 120, 400];
const BLOCK_MOST_LINES = 7;

/**
 * The instructions of each block.
 * @param {Code} code
 */
function insnsByBlock({insns, blocks})
{
    let block = 0;
    return groupBy(insns.filter(insn => insn.count), ({offset}) => {
        while (blocks[block + 1]?.offset <= offset)
            block++;
        return blocks[block];
    });
}

/**
 * @param {number} id
 * @param {Code} code
 * @param {Block} block
 * @param {Insn[]} insns
 * @returns {Box['lines']}
 */
function blockLines(id, code, block, insns = [])
{
    /** @type {Box['lines']} */
    const lines = insns.map(({text, targets = []}) => {
        const away = targets.filter(target => target.call);
        const [first] = rankedBy(away, target => target.count);
        if (!first)
            return {text: paddedAssembly(text)};
        const name = profile.procedures[first.procedure].name + (away.length > 1 ? ', …' : '');
        return {
            text: paddedAssembly(`${text.split(' ')[0]} ${name}`),
            href: procedureAddress(first.procedure, {tab: 'graph'})
        };
    });
    const kept = (BLOCK_MOST_LINES - 1) / 2;
    if (lines.length > BLOCK_MOST_LINES)
        lines.splice(kept, lines.length - 2 * kept, {text: `… ${lines.length - 2 * kept} more`});
    const line = insns[0].line;
    const where = line === undefined ? '' : ` ${lineText(code.lines[line])}`;
    const heading = `${addressText(id, block.offset)} ×${countText(block.count)}${where}`;
    return [
        {text: heading, href: procedureAddress(id, {tab: 'assembly', at: block.offset})}, ...lines
    ];
}

/**
 * @param {Edge} edge
 * @param {number} from
 * @param {number} to
 * @returns {Arrow}
 */
function edgeArrow(edge, from, to)
{
    /** @type {Record<string, string>} */
    const verbs =
        {entry: 'Entered', next: 'Ran on', jump: 'Jumped', call: 'Called', return: 'Returned'};
    const {count, chosen} = edge;
    const kind = edge.from === undefined ? 'entry' : edge.kind;
    const how = chosen ? 'chosen for a counter' : 'derived from the chosen edges';
    const label = `${chosen ? '● ' : ''}${countText(count)}`;
    const title = `${verbs[kind]} ${countOf(count, 'time')}; ${how}`;
    return {from, to, count, label, title, kind: classes({[kind]: true, chosen})};
}

/**
 * The hottest blocks, and the one that is sought with its neighbours, by address.
 * @param {Code} code
 * @param {number} sought -1 for none
 */
function shownBlocks({blocks, edges}, sought)
{
    const size = chosenSize('blocks', BLOCK_LIMITS);
    const near = edges.filter(({from, to}) => from === sought || to === sought)
                     .flatMap(({from, to}) => [from ?? sought, to ?? sought]);
    const hottest = rankedBy(indexesOf(blocks), index => blocks[index].count);
    return [...new Set([...sought < 0 ? [] : [sought], ...near, ...hottest])].slice(0, size).sort(
        (a, b) => a - b);
}

/**
 * The arrows of the blocks that are shown. An edge whose other end is not among those gets a small
 * box of its own, and a block's edges to or from hidden blocks share one.
 * @param {number} id
 * @param {Code} code
 * @param {number[]} shown
 * @param {Box[]} boxes one for each that is shown; the small ones are added
 */
function connectBlocks(id, {blocks, edges}, shown, boxes)
{
    const boxOf = new Map(shown.map((block, box) => [block, box]));
    /** @param {number | undefined} block */
    const isHidden = block => block !== undefined && !boxOf.has(block);
    /** @param {Box['lines'][0]} line */
    const addTerminal = line => boxes.push({lines: [line], kind: 'terminal'}) - 1;
    /**
     * @param {number | undefined} block
     * @param {string} outside
     */
    const endAt = (block, outside) =>
        block === undefined ? addTerminal({text: outside}) : Number(boxOf.get(block));

    const arrows =
        edges.filter(({from, to}) => !isHidden(from) && !isHidden(to))
            .map(edge => edgeArrow(edge, endAt(edge.from, 'entry'),
                                   endAt(edge.to, edge.kind === 'return' ? 'return' : 'exit')));
    for (const [near, far] of /** @type {const} */ ([['from', 'to'], ['to', 'from']])) {
        const cut = edges.filter(edge => boxOf.has(Number(edge[near])) && isHidden(edge[far]));
        for (const same of groupBy(rankedBy(cut, edge => edge.count), edge => edge[near])
                 .values()) {
            const {offset} = blocks[Number(same[0][far])];
            const others = same.length > 1 ? ` and ${same.length - 1} more` : '';
            const terminal = addTerminal(
                {text: addressText(id, offset) + others, href: addressWith({at: offset})});
            const box = endAt(same[0][near], '');
            const sum = {
                ...same[0],
                count: sumOf(same, edge => edge.count),
                chosen: same.every(edge => edge.chosen) || undefined
            };
            arrows.push(near === 'from' ? edgeArrow(sum, box, terminal)
                                        : edgeArrow(sum, terminal, box));
        }
    }
    return arrows;
}

/** @param {Edge[]} edges */
function chosenEdgesHint(edges)
{
    const inner = edges.filter(edge => edge.from !== undefined);
    const chosen = inner.filter(edge => edge.chosen);
    const [few, all] = [chosen, inner].map(some => sumOf(some, edge => edge.count));
    return hint([
        `Counters on ${countText(chosen.length)} of the ${countText(inner.length)} edges `,
        `give every count, with ${countOf(few, 'increment')} in place of ${countText(all)}. `,
        'They are chosen with this profile’s counts for weights.',
    ]);
}

/** @param {number} id */
async function showControlFlow(id)
{
    const code = await loadCode(id);
    const {blocks} = code;
    if (!blocks.length)
        return nothingCounted();
    const sought = blocks.findIndex(block => String(block.offset) === choice('at'));
    const shown = shownBlocks(code, sought);
    const hottest = mostOf(blocks, block => block.count);
    const start = sought < 0 ? shown[0] : sought;
    const insns = insnsByBlock(code);
    const boxes = shown.map(index => {
        const all = blockLines(id, code, blocks[index], insns.get(blocks[index]));
        const lines = choice('brief') ? all.slice(0, 1) : all;
        const kind = classes({block: true, start: index === start, sought: index === sought});
        return {lines, kind, style: heatStyle(blocks[index].count, hottest)};
    });
    const arrows = connectBlocks(id, code, shown, boxes);
    const tools = [
        sizeChooser('blocks', BLOCK_LIMITS, blocks.length),
        chooser('brief', 'Show', [['', 'instructions'], [1, 'only headings']]),
        span('legend', span('chosen', '● chosen edge'), span('', '— derived edge'),
             span('', '- - across a call')),
    ];
    const footnote = measured('targets')
                         ? chosenEdgesHint(code.edges)
                         : notMeasured('edges for returns, or for jumps through tables');
    return card('', diagram('down', boxes, arrows, tools), footnote);
}
