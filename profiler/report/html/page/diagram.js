/* Draws a graph of boxes and arrows, in a window that can be dragged and zoomed. */

/** In pixels. Text is stretched to these, so that it fits whichever font the browser has. */
const DIAGRAM = {
    letterWidth: 7.2,
    lineHeight: 16,
    padding: 8,
    longestLine: 44,
    thickest: 4,
    zoomStep: 1.25,
    leastLegible: 0.7,
    leastScale: 0.02,
    mostScale: 3,
};

/**
 * @typedef {object} Box
 * @property {{text: string, href?: string}[]} lines the first is its heading
 * @property {string} [kind] classes for the style sheet
 * @property {string} [style]
 *
 * @typedef {object} Arrow
 * @property {number} from
 * @property {number} to
 * @property {number} count
 * @property {string} label
 * @property {string} title
 * @property {string} [kind]
 */

/** @param {string} text */
function shortened(text)
{
    return text.length > DIAGRAM.longestLine ? `${text.slice(0, DIAGRAM.longestLine - 1)}…` : text;
}

/** @param {string} text */
function textWidth(text)
{
    return shortened(text).length * DIAGRAM.letterWidth;
}

/**
 * @param {string} text
 * @param {Point} start
 */
function diagramText(text, {x, y})
{
    return svg('text', {x, y, textLength: textWidth(text)}, shortened(text),
               text !== shortened(text) && svg('title', {}, text));
}

/**
 * @param {Box} box
 * @param {Size} size
 * @param {Point} middle
 */
function drawBox({lines, kind = '', style}, {width, height}, middle)
{
    const {padding, lineHeight} = DIAGRAM;
    const transform = `translate(${middle.x - width / 2} ${middle.y - height / 2})`;
    const texts = lines.map(({text, href}, i) => {
        const line = diagramText(text, {x: padding, y: padding / 2 + (i + 0.5) * lineHeight});
        line.classList.toggle('heading', i === 0);
        return href ? svg('a', {href}, line) : line;
    });
    const frame = [svg('rect', {width, height}), svg('rect', {width, height, class: 'glow'})];
    return svg('g', {class: `box ${kind}`, style, transform}, frame, texts);
}

/** @param {Box} box */
function boxSize({lines})
{
    const {padding, lineHeight} = DIAGRAM;
    const width = mostOf(lines, line => textWidth(line.text)) + 2 * padding;
    return {width, height: lines.length * lineHeight + padding};
}

/** @param {string} kind */
function arrowHead(kind)
{
    const shape = {markerWidth: 10, markerHeight: 10, refX: 8, refY: 5};
    const marker = svg('marker', {id: `head-${kind}`, class: kind, ...shape},
                       svg('path', {d: 'M0,0L10,5L0,10z'}));
    return withAttributes(marker, {markerUnits: 'userSpaceOnUse', orient: 'auto'});
}

/**
 * It opens on the whole picture if that stays legible, and else on `start`.
 * @param {SVGSVGElement} picture
 * @param {Size} size
 * @param {Point} start
 */
function zoomableWindow(picture, size, start)
{
    const frame =
        html('div', {class: 'diagram', tabindex: 0, role: 'group', 'aria-label': 'Graph'}, picture);
    let scale = 1;
    /** @param {number} wanted */
    const zoomTo = wanted => {
        const middle = {
            x: (frame.scrollLeft + frame.clientWidth / 2) / scale,
            y: (frame.scrollTop + frame.clientHeight / 2) / scale
        };
        scale = Math.min(Math.max(wanted, DIAGRAM.leastScale), DIAGRAM.mostScale);
        withAttributes(picture, {width: size.width * scale, height: size.height * scale});
        frame.scrollTo(middle.x * scale - frame.clientWidth / 2,
                       middle.y * scale - frame.clientHeight / 2);
    };
    frame.addEventListener('wheel', event => {
        if (!event.ctrlKey)
            return;
        event.preventDefault();
        zoomTo(scale * DIAGRAM.zoomStep ** -Math.sign(event.deltaY));
    });
    picture.addEventListener('pointermove', event => {
        if (event.buttons === 1 && event.pointerType === 'mouse')
            frame.scrollBy(-event.movementX, -event.movementY);
    });
    const fitting = () =>
        Math.min(frame.clientWidth / size.width, frame.clientHeight / size.height, 1);
    requestAnimationFrame(() => {
        frame.scrollTo(start.x - frame.clientWidth / 2, start.y - frame.clientHeight / 2);
        if (fitting() >= DIAGRAM.leastLegible)
            zoomTo(fitting());
    });
    const controls =
        html('span', {class: 'zoom'}, button('Zoom in', () => zoomTo(scale * DIAGRAM.zoomStep)),
             button('Zoom out', () => zoomTo(scale / DIAGRAM.zoomStep)),
             button('Fit', () => zoomTo(fitting())));
    return {frame, controls};
}

/**
 * One box must be of the kind `start`, which is in sight at first.
 * @param {'down' | 'across'} direction the layout runs down, so the other is its mirror image
 * @param {Box[]} boxes
 * @param {Arrow[]} arrows
 * @param {Child[]} tools to go beside its own
 */
function diagram(direction, boxes, arrows, tools)
{
    const {padding, lineHeight, thickest} = DIAGRAM;
    const isDown = direction === 'down';
    /** @param {Size} size */
    const turnSize = size => isDown ? size : {width: size.height, height: size.width};
    /** @param {Point} point */
    const turnPoint = point => isDown ? point : {x: point.y, y: point.x};

    const heaviest = mostOf(arrows, arrow => arrow.count);
    const edges = arrows.map(({from, to, count, label}) => {
        const room = {width: textWidth(label) + 2 * padding, height: lineHeight + padding / 2};
        return {from, to, weight: Math.sqrt(shareOf(count, heaviest)), label: turnSize(room)};
    });
    const layout = layOut(boxes.map(boxSize).map(turnSize), edges);
    const middles = layout.nodes.map(turnPoint);
    const drawnArrows = arrows.map(({label, title, kind = ''}, i) => {
        const {x, y} = turnPoint(layout.edges[i].label);
        const line = svg('path', {
            d: layout.edges[i].path,
            transform: !isDown && 'matrix(0 1 1 0 0 0)',
            'stroke-width': 1 + (thickest - 1) * edges[i].weight,
        });
        const text = diagramText(label, {x: x - textWidth(label) / 2, y});
        return svg('g', {class: `arrow ${kind}`}, svg('title', {}, title), line, text);
    });

    const size = turnSize(layout.size);
    const picture = svg('svg', {...size, viewBox: `0 0 ${size.width} ${size.height}`});
    fill(picture, ['plain', 'chosen'].map(arrowHead), drawnArrows,
         boxes.map((box, i) => drawBox(box, boxSize(box), middles[i])));
    const start = middles[boxes.findIndex(box => box.kind?.includes('start'))];
    const {frame, controls} = zoomableWindow(picture, size, start);
    return [toolRow(tools, controls), frame];
}

/**
 * Lets the reader pick how much of a large graph is drawn.
 * @param {string} things what is counted, and the key of the choice
 * @param {number[]} limits rising from the default
 * @param {number} count
 */
function sizeChooser(things, limits, count)
{
    const useful = limits.filter((_, i) => !i || limits[i - 1] < count);
    return useful.length > 1 &&
           chooser(things, `Of ${countText(count)} ${things}, draw`,
                   useful.map(limit => [limit, limit < count ? `the top ${limit}` : 'all']));
}

/**
 * @param {string} things
 * @param {number[]} limits
 */
function chosenSize(things, limits)
{
    return limits.find(limit => String(limit) === choice(things)) || limits[0];
}
