/* A table that sorts by any column, can be searched, and shows its rows a page at a time. */

const TABLE_GROWTH = 3;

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
 * @param {(row: Row) => Content} cell
 * @returns {Column<Row>}
 */
function countColumn(title, value, cell = row => countText(value(row)))
{
    return {title, value, cell, numeric: true};
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {number} whole
 * @returns {Column<Row>}
 */
function shareColumn(title, value, whole)
{
    return countColumn(title, value, row => countWithBar(value(row), whole));
}

/**
 * @template Row
 * @param {(row: Row) => number} idOf
 * @returns {Column<Row>}
 */
function procedureColumn(idOf)
{
    return textColumn('Procedure', row => profile.procedures[idOf(row)].name,
                      row => procedureLink(idOf(row)));
}

/**
 * @param {string} className
 * @param {Child[]} headings
 * @param {HTMLElement} body
 */
function tableFrame(className, headings, body)
{
    const head = html('thead', {}, html('tr', {}, headings));
    return html('div', {class: 'scroller'}, html('table', {class: className}, head, body));
}

/**
 * @template Row
 * @param {Row} row
 * @param {Column<Row>[]} columns
 */
function tableRow(row, columns)
{
    return html('tr', {}, columns.map(({cell, numeric}) => td(numeric ? 'number' : '', cell(row))));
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
 * @typedef {object} TableOptions
 * @property {number} [page] the rows that are shown at first
 * @property {string} [search] the label of a search box
 * @property {Child} [tool] to go beside that
 * @property {string} [empty] stands in for no rows
 * @property {boolean} [keepOrder] or else it starts in the order of its first column of numbers
 */

/**
 * The address keeps its order, query and length, in choices that start with its name.
 * @template Row
 * @param {string} name
 * @param {Row[]} rows
 * @param {TableOptions} options
 * @param {(Column<Row> | false)[]} wantedColumns
 */
function table(name, rows, {page = 12, search, tool, empty = 'None.', keepOrder}, wantedColumns)
{
    if (!rows.length)
        return hint(empty);
    const columns = wantedColumns.flatMap(column => column || []);
    const headings = columns.map(column => {
        const sorter = button(column.title, () => sortBy(column));
        return html('th', {scope: 'col', class: column.numeric && 'number'}, sorter);
    });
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
        for (const [i, heading] of headings.entries())
            heading.setAttribute('aria-sort', columns[i] === column ? direction : 'none');
        fill(body, shown.map(row => tableRow(row, columns)));
        fill(footer, !matches.length && 'Nothing matches.');
        if (shown.length < matches.length)
            footer.append(`${countText(shown.length)} of ${countText(matches.length)}`,
                          button('Show more', () => lengthen(TABLE_GROWTH * shown.length)));
    }

    draw();
    const tools = toolRow(search && searchBox(`${name}.find`, search, draw), tool);
    return html('div', {'data-table': name}, tools, tableFrame('', headings, body), footer);
}
