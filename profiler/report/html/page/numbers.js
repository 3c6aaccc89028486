/* Adds numbers up, and spells them. */

const countFormat = new Intl.NumberFormat('en-US');

/** @param {number} count */
function countText(count)
{
    return countFormat.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function countOf(count, noun)
{
    return `${countText(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareOf(part, whole)
{
    return whole ? part / whole : 0;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percentText(part, whole)
{
    return `${(100 * shareOf(part, whole)).toFixed(1)}%`;
}

/**
 * Rounded down, so that no sum of shares passes 100.
 * @param {number} part
 * @param {number} whole
 */
function flooredPercentText(part, whole)
{
    return percentText(Math.floor(shareOf(1000 * part, whole)), 1000);
}

/**
 * As objdump shows it for the procedure's image.
 * @param {number} procedure
 * @param {number} offset
 */
function addressText(procedure, offset)
{
    return (BigInt(profile.procedures[procedure].address) + BigInt(offset)).toString(16);
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number} measure
 */
function sumOf(rows, measure)
{
    return rows.reduce((sum, row) => sum + measure(row), 0);
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number} measure
 */
function mostOf(rows, measure)
{
    return rows.reduce((most, row) => Math.max(most, measure(row)), 0);
}

/**
 * A sorted copy, highest first.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number} measure
 */
function rankedBy(rows, measure)
{
    return [...rows].sort((a, b) => measure(b) - measure(a));
}

/**
 * @template Row, Key
 * @param {Row[]} rows
 * @param {(row: Row) => Key} keyOf
 */
function groupBy(rows, keyOf)
{
    /** @type {Map<Key, Row[]>} */
    const groups = new Map();
    for (const row of rows) {
        const key = keyOf(row);
        const group = groups.get(key);
        if (group)
            group.push(row);
        else
            groups.set(key, [row]);
    }
    return groups;
}

/** @param {unknown[]} rows */
function indexesOf(rows)
{
    return [...rows.keys()];
}
