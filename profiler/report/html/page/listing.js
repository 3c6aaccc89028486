/* What the listings of source and of assembly share: columns of costs, and folding. */

const LISTING_MOST_ROWS = 600; // a longer listing folds its coolest stretches away
const LISTING_OWN_COLUMNS = 3; // after the costs
const LISTING_SHORTEST_FOLD = 4;
const LISTING_NEAR_TARGET = 20; // rows that are never folded

/**
 * @typedef {object} ListingRow
 * @property {number} count what decides whether it is folded
 * @property {boolean} [isTarget] the address leads to it
 * @property {() => HTMLElement[]} draw
 */

/**
 * A row that stands for some others until it is clicked.
 * @param {ListingRow[]} rows
 */
function foldedRows(rows)
{
    const count = sumOf(rows, row => row.count);
    const cost = count ? `with a count of ${countText(count)}` : 'that never ran';
    const fold = html('tr', {class: 'fold'});
    const opener = button(`${countOf(rows.length, 'row')} ${cost}`, () => {
        if (rows.length > LISTING_MOST_ROWS)
            fold.after(foldedRows(rows.slice(LISTING_MOST_ROWS)));
        fold.replaceWith(...rows.slice(0, LISTING_MOST_ROWS).flatMap(row => row.draw()));
    });
    return fill(fold,
                html('td', {colspan: listingHeadings([]).length + LISTING_OWN_COLUMNS}, opener));
}

/** @param {string[]} titles of the columns after the costs */
function listingHeadings(titles)
{
    const costs = ['Count', 'Est. cycles', ...profile.caches.map(({name}) => missesTitle(name))];
    return [
        ...costs.map(title => html('th', {class: 'number'}, title)),
        ...titles.map(title => html('th', {}, title)),
    ];
}

/**
 * @param {[string, string, string]} titles of the columns after the costs
 * @param {ListingRow[]} rows
 */
function listingTable(titles, rows)
{
    const tooCool = rankedBy(rows, row => row.count)[LISTING_MOST_ROWS]?.count ?? -1;
    const target = Math.max(rows.findIndex(row => row.isTarget), 0);
    /** @type {{isCool: boolean, rows: ListingRow[]}[]} */
    const stretches = [];
    for (const [i, row] of rows.entries()) {
        const isCool = row.count <= tooCool && Math.abs(i - target) > LISTING_NEAR_TARGET;
        if (stretches[stretches.length - 1]?.isCool !== isCool)
            stretches.push({isCool, rows: []});
        stretches[stretches.length - 1].rows.push(row);
    }
    const body = html('tbody', {});
    for (const stretch of stretches) {
        if (stretch.isCool && stretch.rows.length >= LISTING_SHORTEST_FOLD)
            body.append(foldedRows(stretch.rows));
        else
            body.append(...stretch.rows.flatMap(row => row.draw()));
    }
    return tableFrame('listing', listingHeadings(titles), body);
}

/**
 * The cells that start a row. With no instructions they are blank.
 * @param {Insn[]} insns
 * @param {number} hottest
 */
function costCells(insns, hottest)
{
    const count = sumOf(insns, insn => insn.count);
    const others = [
        sumOf(insns, insn => insn.cycles),
        ...profile.caches.map((_, cache) => sumOf(insns, insn => insn.misses?.[cache] || 0)),
    ];
    return [
        heatCell(insns.length > 0 && countText(count), count, hottest),
        ...others.map(other => td('number quiet', other > 0 && countText(other))),
    ];
}

/** @param {Line} line */
function lineKey({file, line})
{
    return `${line} ${file}`;
}

function nothingCounted()
{
    return measured('instructions') ? notice('None of its instructions was counted.')
                                    : notMeasured('instruction counts');
}

/**
 * For a listing that is too long to take in at once.
 * @param {number} id
 * @param {Code} code
 * @param {string} tab
 */
function hottestLink(id, code, tab)
{
    const SCREENFUL = 80;
    const [{offset, line}] = rankedBy(code.insns, insn => insn.count);
    const choices = {tab, at: offset, line: line === undefined ? '' : lineText(code.lines[line])};
    return code.insns.length > SCREENFUL &&
           toolRow(link(procedureAddress(id, choices), 'Go to the hottest instruction'));
}
