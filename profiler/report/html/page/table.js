/* A table that sorts by any column, can be searched, and shows its rows a page at a time. */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by; a string is also searched
 * @property {(row: Row) => Content} cell
 * @property {boolean} [numeric]
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} value
 * @param {(row: Row) => Content} cell
 * @returns {Column<Row>}
 */
function textColumn(title, value, cell = value)
{
    return {title, value, cell};
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {number} [whole] adds each count's share of this
 * @returns {Column<Row>}
 */
function countColumn(title, value, whole)
{
    /** @param {Row} row */
    const cell = row =>
        whole === undefined ? countText(value(row)) : countWithBar(value(row), whole);
    return {title, value, cell, numeric: true};
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} idOf
 * @param {Choices} choices for the links
 * @returns {Column<Row>}
 */
function procedureColumn(title, idOf, choices = {})
{
    return textColumn(title, row => profile.procedures[idOf(row)].name,
                      row => procedureLink(idOf(row), choices));
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} descending
 */
function sortedRows(rows, column, descending)
{
    const sign = descending ? -1 : 1;
    return rows.map(row => ({row, key: column.value(row)}))
        .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
        .map(({row}) => row);
}

/**
 * Those that have every word of the query in some column of text.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} query
 */
function matchingRows(rows, columns, query)
{
    const words = query.toLowerCase().split(' ').filter(Boolean);
    const texts = columns.filter(column => !column.numeric);
    return !words.length ? rows : rows.filter(row => {
        const text = texts.map(column => column.value(row)).join(' ').toLowerCase();
        return words.every(word => text.includes(word));
    });
}

/**
 * The address keeps its order, query and length, in choices that start with its name. It starts in
 * the order of its first column of numbers.
 * @template Row
 * @param {string} name
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wantedColumns
 * @param {{page?: number, search?: string, empty?: string, keepOrder?: boolean}} options
 *     `search` is the label of a search box, and `empty` stands in for no rows
 */
function table(name, rows, wantedColumns, {page = 12, search, empty = 'None.', keepOrder} = {})
{
    if (!rows.length)
        return hint(empty);
    const columns = wantedColumns.flatMap(column => column || []);
    const headings =
        columns.map(column => html('th', {scope: 'col', class: column.numeric && 'number'},
                                   button(column.title, () => sortBy(column))));
    const body = html('tbody', {});
    const footer = html('div', {class: 'table-footer'});

    function currentOrder()
    {
        const column = columns.find(({title}) => title === choice(`${name}.sort`)) ||
                       columns.find(({numeric}) => numeric && !keepOrder);
        const reversed = Boolean(choice(`${name}.reversed`));
        return {column, reversed, descending: Boolean(column?.numeric) !== reversed};
    }

    /** @param {Column<Row>} column */
    function sortBy(column)
    {
        const order = currentOrder();
        const reversed = order.column === column && !order.reversed;
        remember({[`${name}.sort`]: column.title, [`${name}.reversed`]: reversed ? 1 : ''});
        draw();
    }

    /** @param {number} length */
    function lengthen(length)
    {
        remember({[`${name}.rows`]: length});
        draw();
        footer.querySelector('button')?.focus({preventScroll: true});
    }

    function draw()
    {
        const {column, descending} = currentOrder();
        const matches = matchingRows(rows, columns, choice(`${name}.find`));
        const sorted = column ? sortedRows(matches, column, descending) : matches;
        const shown = sorted.slice(0, Number(choice(`${name}.rows`)) || page);
        const direction = descending ? 'descending' : 'ascending';
        headings.forEach((heading, i) => heading.setAttribute(
                             'aria-sort', columns[i] === column ? direction : 'none'));
        fill(body, shown.map(row => html('tr', {},
                                         columns.map(({cell, numeric}) =>
                                                         html('td', {class: numeric && 'number'},
                                                              cell(row))))));
        fill(footer, !matches.length && 'Nothing matches.', shown.length < matches.length && [
            `${countText(shown.length)} of ${countText(matches.length)}`,
            button('Show more', () => lengthen(3 * shown.length)),
        ]);
    }

    draw();
    return html('div', {'data-table': name},
                search && toolRow(searchBox(`${name}.find`, search, draw)),
                html('div', {class: 'scroller'},
                     html('table', {}, html('thead', {}, html('tr', {}, headings)), body)),
                footer);
}
