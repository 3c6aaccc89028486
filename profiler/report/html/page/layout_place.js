/* For layout.js: where the cells of ordered layers go. */

/**
 * @param {Cell} cell
 * @param {Cell['above']} neighbours
 */
function pulledTo(cell, neighbours)
{
    const pull = sumOf(neighbours, other => other.pull);
    return pull ? sumOf(neighbours, other => other.cell.x * other.pull) / pull : cell.x;
}

/**
 * The least distance between the middles of two cells that are next to each other.
 * @param {Cell} left
 * @param {Cell} right
 */
function separation(left, right)
{
    const gap = left.isNode || right.isNode ? LAYOUT.nodeGap : LAYOUT.waypointGap;
    return (left.width + right.width) / 2 + left.spare + gap;
}

/**
 * Puts a layer's cells as near to their neighbours as they can be without overlapping. Cells that
 * would overlap are pooled, and move as one.
 * @param {Cell[]} layer
 * @param {'above' | 'around'} side
 */
function settleLayer(layer, side)
{
    const LEAST_PULL = 0.01;
    /** @type {{first: number, pull: number, shift: number}[]} */
    const pools = [];
    let packed = 0;
    for (const [first, cell] of layer.entries()) {
        packed += first ? separation(layer[first - 1], cell) : 0;
        const pool = {
            first,
            pull: sumOf(cell[side], other => other.pull) || LEAST_PULL,
            shift: pulledTo(cell, cell[side]) - packed,
        };
        cell.x = packed;
        while (pools.length && pools[pools.length - 1].shift > pool.shift) {
            const [last] = pools.splice(-1);
            const moment = last.shift * last.pull + pool.shift * pool.pull;
            pool.first = last.first;
            pool.pull += last.pull;
            pool.shift = moment / pool.pull;
        }
        pools.push(pool);
    }
    for (const [i, {first, shift}] of pools.entries())
        for (const cell of layer.slice(first, pools[i + 1]?.first))
            cell.x += shift;
}

/**
 * Lines an edge's waypoints up, in runs that are as long as the cells beside them allow.
 * @param {Cell[]} waypoints
 * @param {Map<Cell, {left?: Cell, right?: Cell}>} beside
 */
function straighten(waypoints, beside)
{
    /** @type {{cells: Cell[], least: number, most: number}[]} */
    const runs = [];
    for (const cell of waypoints) {
        const {left, right} = beside.get(cell) || {};
        const least = left ? left.x + separation(left, cell) : -Infinity;
        const most = right ? right.x - separation(cell, right) : Infinity;
        const run = runs[runs.length - 1];
        if (run && least <= run.most && most >= run.least) {
            run.cells.push(cell);
            run.least = Math.max(run.least, least);
            run.most = Math.min(run.most, most);
        } else {
            runs.push({cells: [cell], least, most});
        }
    }
    for (const {cells, least, most} of runs) {
        const x = Math.min(Math.max(sumOf(cells, cell => cell.x) / cells.length, least), most);
        cells.forEach(cell => cell.x = x);
    }
}

/**
 * @param {Cell[][]} layers
 * @param {Cell[][]} chains
 * @param {number} sweeps
 */
function placeAcross(layers, chains, sweeps)
{
    const STRAIGHTENINGS = 4; // each makes room for the next
    const upwards = [...layers].reverse();
    layers.forEach(layer => settleLayer(layer, 'above'));
    for (let sweep = 0; sweep < sweeps; sweep++)
        for (const layer of sweep % 2 ? layers : upwards)
            settleLayer(layer, 'around');

    const beside = new Map();
    for (const layer of layers)
        layer.forEach((cell, i) => beside.set(cell, {left: layer[i - 1], right: layer[i + 1]}));
    for (let pass = 0; pass < STRAIGHTENINGS; pass++)
        chains.forEach(chain => straighten(chain.slice(1, -1), beside));
}

/**
 * Stacks the layers, and moves them all inside the margin.
 * @param {Cell[][]} layers
 * @returns {Size}
 */
function placeDown(layers)
{
    const {margin, stem, layerGap} = LAYOUT;
    const cells = layers.flat();
    const left = cells.reduce((least, cell) => Math.min(least, cell.x - cell.width / 2), Infinity);
    let top = margin;
    cells.forEach(cell => cell.x += margin - left);
    for (const layer of layers) {
        const height = mostOf(layer, cell => cell.height);
        for (const cell of layer) {
            cell.y = top + height / 2;
            cell.reach = height / 2 + (cell.isNode ? stem : 0);
        }
        // An edge that moves far sideways needs more room to curve in.
        const sideways =
            mostOf(layer, ({x, below}) => mostOf(below, ({cell}) => Math.abs(cell.x - x)));
        top +=
            height + Math.min(Math.max(sideways * LAYOUT.slope, layerGap), LAYOUT.widestLayerGap);
    }
    const right = mostOf(cells, cell => cell.x + cell.width / 2 + cell.spare);
    return {width: right + margin, height: top - layerGap + margin};
}
