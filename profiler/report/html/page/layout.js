/* Lays a directed graph out in layers, from the top down, after Sugiyama, Tagawa and Toda, "Methods
 * for visual understanding of hierarchical system structures" (1981). Nodes take the even layers.
 * An edge has a waypoint in each layer that it crosses, and one of those makes room for its label.
 */

const LAYOUT = {
    nodeGap: 26,
    waypointGap: 12,
    layerGap: 22,
    stem: 7,
    labelHeight: 16,
    margin: 24,
    loopWidth: 26,
    sweeps: 12
};

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {{from: number, to: number, weight: number, labelWidth: number}} LayoutEdge
 *
 * @typedef {object} Cell a node or a waypoint, whose middle is at `x` and `y`
 * @property {number} width
 * @property {number} height
 * @property {number} spare room that it needs on its right, for a label or a loop
 * @property {boolean} isNode
 * @property {number} layer
 * @property {number} x
 * @property {number} y
 * @property {number} reach how far above and below its middle edges run straight
 * @property {{cell: Cell, pull: number}[]} above
 * @property {{cell: Cell, pull: number}[]} below
 */

/**
 * A depth-first order, in which only the edges that close loops lead backwards. The heaviest edges
 * are followed first, so that the common path runs down the page.
 * @param {number} count
 * @param {LayoutEdge[]} edges
 */
function forwardOrder(count, edges)
{
    const leaving = groupBy(rankedBy(edges, edge => -edge.weight), edge => edge.from);
    const seen = new Set();
    const finished = [];
    for (let root = 0; root < count; root++) {
        const stack = seen.has(root) ? [] : [root];
        while (stack.length) {
            const node = stack[stack.length - 1];
            seen.add(node);
            const edge = leaving.get(node)?.pop();
            if (!edge)
                finished.push(Number(stack.pop()));
            else if (!seen.has(edge.to))
                stack.push(edge.to);
        }
    }
    return finished.reverse();
}

/**
 * Each node goes just below the lowest that leads to it, and then sinks if that shortens its edges.
 * @param {number} count
 * @param {LayoutEdge[]} edges
 */
function assignLayers(count, edges)
{
    const order = forwardOrder(count, edges);
    const position = new Map(order.map((node, i) => [node, i]));
    const downward = edges.filter(({from, to}) => from !== to)
                         .map(({from, to}) => Number(position.get(from)) < Number(position.get(to))
                                                  ? {from, to}
                                                  : {from: to, to: from});
    const leaving = groupBy(downward, edge => edge.from);
    const arriving = groupBy(downward, edge => edge.to);
    const layers = order.map(() => 0);
    for (const node of order)
        layers[node] = mostOf(arriving.get(node) || [], edge => layers[edge.from] + 2);
    for (const node of order.reverse()) {
        const below = (leaving.get(node) || []).map(edge => layers[edge.to]);
        if (below.length > (arriving.get(node) || []).length)
            layers[node] = Math.min(...below) - 2;
    }
    return layers;
}

/**
 * @param {Size} size
 * @param {number} layer
 * @param {boolean} isNode
 * @returns {Cell}
 */
function makeCell({width, height}, layer, isNode)
{
    return {width, height, spare: 0, isNode, layer, x: 0, y: 0, reach: 0, above: [], below: []};
}

/**
 * Joins an edge's ends by waypoints.
 * @param {Cell[]} nodes
 * @param {LayoutEdge} edge
 * @returns {Cell[]} from the top down, with both ends
 */
function threadEdge(nodes, edge)
{
    const [top, bottom] = rankedBy([nodes[edge.from], nodes[edge.to]], cell => -cell.layer);
    if (top === bottom) {
        top.spare = Math.max(top.spare, LAYOUT.loopWidth + edge.labelWidth);
        return [top];
    }
    const chain = [top];
    for (let layer = top.layer + 1; layer < bottom.layer; layer++)
        chain.push(makeCell({width: 0, height: LAYOUT.labelHeight}, layer, false));
    chain.push(bottom);
    labelCell(nodes, edge, chain).spare = edge.labelWidth;
    chain.slice(1).forEach((cell, i) => {
        const isLong = !cell.isNode && !chain[i].isNode;
        const pull = (1 + 3 * edge.weight) * (isLong ? 4 : 1);
        cell.above.push({cell: chain[i], pull});
        chain[i].below.push({cell, pull});
    });
    return chain;
}

/**
 * The waypoint next to where the edge starts.
 * @param {Cell[]} nodes
 * @param {LayoutEdge} edge
 * @param {Cell[]} chain
 */
function labelCell(nodes, edge, chain)
{
    return chain[chain[0] === nodes[edge.from] ? 1 : chain.length - 2];
}

/**
 * @param {Cell} cell
 * @param {Cell['above']} neighbours
 */
function pulledTo(cell, neighbours)
{
    const pull = sumOf(neighbours, other => other.pull);
    return pull ? sumOf(neighbours, other => other.cell.x * other.pull) / pull : cell.x;
}

/** @param {Cell[][]} layers with each cell's place in its layer for its `x` */
function countCrossings(layers)
{
    return sumOf(layers, layer => {
        /** @type {number[]} how many edges so far end at each place below */
        const ends = [];
        return sumOf(layer, cell => {
            const crossings =
                sumOf(cell.below, other => sumOf(ends.slice(other.cell.x + 1), count => count));
            for (const other of cell.below)
                ends[other.cell.x] = (ends[other.cell.x] || 0) + 1;
            return crossings;
        });
    });
}

/**
 * Sorts each layer by its neighbours' places, down and up, and keeps the order that crosses least.
 * @param {Cell[][]} layers
 */
function orderLayers(layers)
{
    /** @param {Cell[]} layer */
    const number = layer => layer.forEach((cell, i) => cell.x = i);
    layers.forEach(number);
    let best = {crossings: Infinity, layers};
    for (let sweep = 0; sweep < LAYOUT.sweeps; sweep++) {
        const side = sweep % 2 ? 'below' : 'above';
        for (const layer of side === 'above' ? layers : [...layers].reverse()) {
            for (const cell of layer)
                cell.x = pulledTo(cell, cell[side]);
            number(layer.sort((a, b) => a.x - b.x));
        }
        const crossings = countCrossings(layers);
        if (crossings < best.crossings)
            best = {crossings, layers: layers.map(layer => [...layer])};
    }
    return best.layers;
}

/**
 * Puts a layer's cells as near to their neighbours as they can be without overlapping. Cells that
 * would overlap are pooled, and move as one.
 * @param {Cell[]} layer
 * @param {(cell: Cell) => Cell['above']} neighboursOf
 */
function settleLayer(layer, neighboursOf)
{
    /** @type {{size: number, pull: number, shift: number}[]} */
    const pools = [];
    let packed = 0;
    layer.forEach((cell, i) => {
        const left = layer[i - 1];
        if (left)
            packed += (left.width + cell.width) / 2 + left.spare +
                      (left.isNode || cell.isNode ? LAYOUT.nodeGap : LAYOUT.waypointGap);
        const neighbours = neighboursOf(cell);
        let pool = {
            size: 1,
            pull: sumOf(neighbours, other => other.pull) || 0.01,
            shift: pulledTo(cell, neighbours) - packed
        };
        cell.x = packed;
        while (pools.length && pools[pools.length - 1].shift > pool.shift) {
            const [last] = pools.splice(-1);
            const pull = last.pull + pool.pull;
            pool = {
                size: last.size + pool.size,
                pull,
                shift: (last.shift * last.pull + pool.shift * pool.pull) / pull
            };
        }
        pools.push(pool);
    });
    pools.flatMap(pool => Array(pool.size).fill(pool.shift))
        .forEach((shift, i) => layer[i].x += shift);
}

/**
 * @param {Cell[][]} layers
 * @returns {Size}
 */
function placeCells(layers)
{
    const upwards = [...layers].reverse();
    layers.forEach(layer => settleLayer(layer, cell => cell.above));
    for (let sweep = 0; sweep < 4 * LAYOUT.sweeps; sweep++)
        for (const layer of sweep % 2 ? layers : upwards)
            settleLayer(layer, cell => [...cell.above, ...cell.below]);

    const cells = layers.flat();
    const left = cells.reduce((least, cell) => Math.min(least, cell.x - cell.width / 2), Infinity);
    let top = LAYOUT.margin;
    for (const layer of layers) {
        const height = mostOf(layer, cell => cell.height);
        for (const cell of layer) {
            cell.x += LAYOUT.margin - left;
            cell.y = top + height / 2;
            cell.reach = height / 2 + (cell.isNode ? LAYOUT.stem : 0);
        }
        top += height + LAYOUT.layerGap;
    }
    return {
        width: mostOf(cells, cell => cell.x + cell.width / 2 + cell.spare) + LAYOUT.margin,
        height: top - LAYOUT.layerGap + LAYOUT.margin
    };
}

/**
 * Where an edge meets a node: as near to its waypoint as leaves room for the other edges.
 * @param {Cell} node
 * @param {'above' | 'below'} side
 * @param {Cell} waypoint
 */
function portOf(node, side, waypoint)
{
    const WIDEST_STEP = 18;
    const place = node[side].filter(other => other.cell.x < waypoint.x).length;
    const step = Math.min(node.width / (node[side].length + 1), WIDEST_STEP);
    const left = node.x - node.width / 2 + (place + 1) * step;
    const right = node.x + node.width / 2 - (node[side].length - place) * step;
    return Math.min(Math.max(waypoint.x, left), right);
}

/**
 * An edge runs straight through each layer and curves between layers, so it crosses no node.
 * @param {Cell[]} chain
 * @param {boolean} upwards
 */
function pathThrough(chain, upwards)
{
    const last = chain.length - 1;
    const spans = chain.map((cell, i) => {
        const x = i === 0      ? portOf(cell, 'below', chain[1])
                  : i === last ? portOf(cell, 'above', chain[i - 1])
                               : cell.x;
        const ends = [
            i === 0 ? cell.y + cell.height / 2 : cell.y - cell.reach,
            i === last ? cell.y - cell.height / 2 : cell.y + cell.reach
        ];
        const [start, end] = upwards ? ends.reverse() : ends;
        return {x, start, end};
    });
    return (upwards ? spans.reverse() : spans)
        .map(({x, start, end}, i) => {
            const before = spans[i - 1];
            const bend = before && (before.end + start) / 2;
            return (before ? `C${before.x},${bend} ${x},${bend} ${x},${start}` : `M${x},${start}`) +
                   `V${end}`;
        })
        .join('');
}

/** @param {Cell} node */
function loopAt({x, y, width, height})
{
    const right = x + width / 2, far = right + LAYOUT.loopWidth * 1.25,
          rise = Math.min(height / 3, 16);
    return {
        path: `M${right},${y + rise}C${far},${y + rise} ${far},${y - rise} ${right},${y - rise}`,
        label: {x: right + LAYOUT.loopWidth, y}
    };
}

/**
 * @param {Size[]} sizes of the nodes; the search for loops starts from the first
 * @param {LayoutEdge[]} edges with weights from 0 to 1
 * @returns {Size & {nodes: Point[], edges: {path: string, label: Point}[]}} `label` is its left end
 */
function layOut(sizes, edges)
{
    const nodes =
        assignLayers(sizes.length, edges).map((layer, i) => makeCell(sizes[i], layer, true));
    const chains = edges.map(edge => threadEdge(nodes, edge));
    const byLayer = groupBy([...new Set([...nodes, ...chains.flat()])], cell => cell.layer);
    const size = placeCells(orderLayers(rankedBy([...byLayer.values()], layer => -layer[0].layer)));
    return {
        ...size,
        nodes,
        edges: chains.map((chain, i) => chain.length === 1 ? loopAt(chain[0]) : {
            path: pathThrough(chain, chain[0] !== nodes[edges[i].from]),
            label: labelCell(nodes, edges[i], chain),
        })
    };
}
