/* For layout.js: which layer each node goes in, and the order within each layer. */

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

/** @param {Cell[][]} layers with each cell's place in its layer for its `x` */
function countCrossings(layers)
{
    let crossings = 0;
    for (const [i, layer] of layers.slice(0, -1).entries()) {
        const endings = new Int32Array(layers[i + 1].length); // of edges so far, by their place
        for (const {below} of layer) {
            for (const {cell} of below)
                for (let place = cell.x + 1; place < endings.length; place++)
                    crossings += endings[place];
            for (const {cell} of below)
                endings[cell.x]++;
        }
    }
    return crossings;
}

/**
 * Sorts each layer by its neighbours' places, down and up, and keeps the order that crosses least.
 * @param {Cell[][]} layers
 * @param {number} sweeps
 */
function orderLayers(layers, sweeps)
{
    /** @param {Cell[]} layer */
    const number = layer => layer.forEach((cell, i) => cell.x = i);
    layers.forEach(number);
    let best = {crossings: Infinity, layers};
    for (let sweep = 0; sweep < sweeps; sweep++) {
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
