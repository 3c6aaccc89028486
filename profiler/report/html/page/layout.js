/* Lays a directed graph out in layers, from the top down, after Sugiyama, Tagawa and Toda, "Methods
 * for visual understanding of hierarchical system structures" (1981). Nodes take the even layers.
 * An edge has a waypoint in each layer that it crosses, and one of those makes room for its label.
 */

const LAYOUT = {
    nodeGap: 22,
    waypointGap: 12,
    layerGap: 24,
    widestLayerGap: 80,
    slope: 0.2,
    stem: 7, // how far an edge runs straight from a node
    margin: 24,
    loopWidth: 26,
    mostSweeps: 16,
    placingsPerSweep: 4,
    effort: 60000, // cells times sweeps: a large graph gets fewer
};

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {{from: number, to: number, weight: number, label: Size}} LayoutEdge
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
 * @property {{cell: Cell, pull: number}[]} around both of those
 */

/**
 * @param {Size} size
 * @param {number} layer
 * @param {boolean} isNode
 * @returns {Cell}
 */
function makeCell({width, height}, layer, isNode)
{
    return {
        width,
        height,
        isNode,
        layer,
        spare: 0,
        x: 0,
        y: 0,
        reach: 0,
        above: [],
        below: [],
        around: []
    };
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
        top.spare = Math.max(top.spare, LAYOUT.loopWidth + edge.label.width);
        return [top];
    }
    const chain = [top];
    for (let layer = top.layer + 1; layer < bottom.layer; layer++)
        chain.push(makeCell({width: 0, height: 0}, layer, false));
    chain.push(bottom);
    Object.assign(labelCell(nodes, edge, chain),
                  {spare: edge.label.width, height: edge.label.height});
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
    const spans = chain.map(({x, y, reach}) => ({x, ends: [y - reach, y + reach]}));
    const last = chain.length - 1;
    spans[0].x = portOf(chain[0], 'below', chain[1]);
    spans[0].ends[0] = chain[0].y + chain[0].height / 2;
    spans[last].x = portOf(chain[last], 'above', chain[last - 1]);
    spans[last].ends[1] = chain[last].y - chain[last].height / 2;
    if (upwards)
        spans.reverse().forEach(({ends}) => ends.reverse());

    let path = `M${spans[0].x},${spans[0].ends[0]}V${spans[0].ends[1]}`;
    for (const [i, {x, ends: [start, end]}] of spans.slice(1).entries()) {
        const bend = (spans[i].ends[1] + start) / 2;
        path += `C${spans[i].x},${bend} ${x},${bend} ${x},${start}V${end}`;
    }
    return path;
}

/**
 * @param {Cell[]} nodes
 * @param {LayoutEdge} edge
 * @param {Cell[]} chain
 * @returns {{path: string, label: Point}} with the middle of the label
 */
function routeEdge(nodes, edge, chain)
{
    if (chain.length > 1) {
        const {x, y} = labelCell(nodes, edge, chain);
        const path = pathThrough(chain, chain[0] !== nodes[edge.from]);
        return {path, label: {x: x + edge.label.width / 2, y}};
    }
    const [{x, y, width, height}] = chain;
    const near = x + width / 2;
    const far = near + LAYOUT.loopWidth;
    const rise = Math.min(height, LAYOUT.loopWidth) / 2;
    return {
        path: `M${near},${y + rise}C${far},${y + rise} ${far},${y - rise} ${near},${y - rise}`,
        label: {x: far + edge.label.width / 2, y},
    };
}

/**
 * @param {Size[]} sizes of the nodes; the search for loops starts from the first
 * @param {LayoutEdge[]} edges with weights from 0 to 1
 * @returns {{size: Size, nodes: Point[], edges: {path: string, label: Point}[]}}
 */
function layOut(sizes, edges)
{
    const nodes =
        assignLayers(sizes.length, edges).map((layer, i) => makeCell(sizes[i], layer, true));
    const chains = edges.map(edge => threadEdge(nodes, edge));
    const cells = [...new Set([...nodes, ...chains.flat()])];
    cells.forEach(cell => cell.around = [...cell.above, ...cell.below]);
    const sweeps = Math.min(Math.ceil(LAYOUT.effort / cells.length), LAYOUT.mostSweeps);
    const byLayer = [...groupBy(cells, cell => cell.layer).values()];
    const layers = orderLayers(byLayer.sort(([a], [b]) => a.layer - b.layer), sweeps);
    placeAcross(layers, chains, LAYOUT.placingsPerSweep * sweeps);
    const size = placeDown(layers);
    return {size, nodes, edges: edges.map((edge, i) => routeEdge(nodes, edge, chains[i]))};
}
