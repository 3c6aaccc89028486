/* Counts and shares, drawn small: figures, bars, heat, colours and values. */

const SERIES_COLORS = 10; // in theme.css
const VALUES_AT_FIRST = 2;

/**
 * @param {string} label
 * @param {number} count
 * @param {number} [whole]
 */
function figure(label, count, whole)
{
    return html('div', {class: 'figure'}, html('b', {}, countText(count)),
                html('span', {}, label, whole !== undefined && ` · ${percentText(count, whole)}`));
}

/** @param {Content[]} content */
function figures(...content)
{
    return html('div', {class: 'figures'}, ...content);
}

/**
 * A count, with its share as a bar.
 * @param {number} count
 * @param {number} whole
 */
function countWithBar(count, whole)
{
    const style = `--share: ${Math.min(shareOf(count, whole), 1)}`;
    const bar = html('span', {class: classes({bar: true, empty: !count}), style});
    return [countText(count), fill(bar, percentText(count, whole))];
}

/**
 * The root lifts what is merely warm into sight.
 * @param {number} count
 * @param {number} hottest
 */
function heatStyle(count, hottest)
{
    return `--heat: ${Math.sqrt(shareOf(count, hottest)).toFixed(3)}`;
}

/**
 * @param {Content} content
 * @param {number} count
 * @param {number} hottest
 */
function heatCell(content, count, hottest)
{
    return html('td', {class: 'number heat', style: heatStyle(count, hottest)}, content);
}

/** @param {number} rank those beyond the palette are all grey */
function seriesStyle(rank)
{
    return `--series: var(--series-${rank >= 0 && rank < SERIES_COLORS ? rank : 'rest'})`;
}

/** @param {Child[]} entries in order of rank */
function seriesLegend(entries)
{
    const shown =
        entries.length > SERIES_COLORS ? [...entries.slice(0, SERIES_COLORS), 'others'] : entries;
    return span('legend',
                shown.map((entry, rank) => span('', html('i', {style: seriesStyle(rank)}), entry)));
}

/**
 * @param {Tally[]} values most frequent first
 * @param {number} total
 */
function valueChips(values, total)
{
    return firstFew(values, VALUES_AT_FIRST, ([value, count]) => {
        const style = `--share: ${shareOf(count, total)}`;
        const title = `${countText(count)} of ${countText(total)}`;
        const share = html('small', {}, flooredPercentText(count, total));
        return html('span', {class: 'chip', style, title}, share, ' ', value);
    });
}
