/* The small pieces that views are made of. */

const SERIES_COLORS = 10; // in theme.css

/**
 * @param {string} href
 * @param {Content[]} content
 */
function link(href, ...content)
{
    return html('a', {href}, ...content);
}

/**
 * @param {number} id
 * @param {Choices} choices
 */
function procedureAddress(id, choices = {})
{
    return addressOf('procedure', {id, ...choices});
}

/**
 * @param {number} id
 * @param {Choices} choices
 */
function procedureLink(id, choices = {})
{
    const {name, image} = profile.procedures[id];
    const title = `${name} in ${profile.images[image].name}`;
    return html('a', {href: procedureAddress(id, choices), class: 'name', title}, name);
}

/** @param {CodePlace} place */
function insnLink({procedure, offset})
{
    return link(procedureAddress(procedure, {tab: 'assembly', at: offset}),
                addressText(procedure, offset));
}

/** @param {Line} line */
function lineText({file, line})
{
    return `${file.slice(file.lastIndexOf('/') + 1)}:${line}`;
}

/**
 * @param {string} label
 * @param {() => void} onClick
 */
function button(label, onClick)
{
    const element = html('button', {type: 'button'}, label);
    element.addEventListener('click', onClick);
    return element;
}

/**
 * @param {string} key of the choice that keeps its text
 * @param {string} label
 * @param {() => void} onChange
 */
function searchBox(key, label, onChange)
{
    const box = html('input',
                     {type: 'search', placeholder: label, 'aria-label': label, value: choice(key)});
    box.addEventListener('input', () => {
        remember({[key]: box.value});
        onChange();
    });
    return box;
}

/**
 * A menu that makes a choice, and so shows the view afresh.
 * @param {string} key
 * @param {string} label
 * @param {[string | number, string][]} options values and their names; the first is the default
 */
function chooser(key, label, options)
{
    const menu =
        html('select', {name: key},
             options.map(([value, name]) => html(
                             'option', {value, selected: String(value) === choice(key)}, name)));
    menu.addEventListener('change', () => location.assign(addressWith({[key]: menu.value})));
    return html('label', {}, label, menu);
}

/** @param {Content[]} content */
function toolRow(...content)
{
    return html('div', {class: 'tool-row'}, ...content);
}

/**
 * @param {string} title
 * @param {Content[]} content
 */
function card(title, ...content)
{
    return html('section', {class: 'card'}, title && html('h2', {}, title), ...content);
}

/** @param {Content[]} cards */
function sideBySide(...cards)
{
    return html('div', {class: 'side-by-side'}, ...cards);
}

/** @param {Content[]} content */
function hint(...content)
{
    return html('p', {class: 'hint'}, ...content);
}

/**
 * Stands in for what cannot be shown.
 * @param {Content[]} content
 */
function notice(...content)
{
    return html('p', {class: 'notice'}, ...content);
}

/**
 * @param {string} what
 * @param {string} option
 */
function needsOption(what, option)
{
    return notice(`This profile has no ${what}. Profile the run with `, html('code', {}, option),
                  ' to get that.');
}

/** @param {string} what */
function notMeasured(what)
{
    const why = profile.lacks.length ? ': a rewritten program cannot measure that' : '';
    return notice(`This profile has no ${what}${why}.`);
}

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
 * A view's heading, with a line under it and figures beside it.
 * @param {string} title
 * @param {Content} subtitle
 * @param {Content} beside
 */
function banner(title, subtitle, beside)
{
    return html('div', {class: 'banner'}, html('div', {}, html('h1', {}, title), hint(subtitle)),
                beside);
}

/**
 * A count, with its share as a bar.
 * @param {number} count
 * @param {number} whole
 */
function countWithBar(count, whole)
{
    const style = `--share: ${Math.min(shareOf(count, whole), 1)}`;
    return [countText(count), html('span', {class: 'bar', style}, percentText(count, whole))];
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

/** @param {number} rank those beyond the palette are all grey */
function seriesStyle(rank)
{
    return `--series: var(--series-${rank >= 0 && rank < SERIES_COLORS ? rank : 'rest'})`;
}

/**
 * @param {Content[]} entries in order of rank
 */
function seriesLegend(entries)
{
    return html(
        'div', {class: 'legend'},
        entries.slice(0, SERIES_COLORS)
            .map((entry, rank) => html('span', {}, html('i', {style: seriesStyle(rank)}), entry)),
        entries.length > SERIES_COLORS &&
            html('span', {}, html('i', {style: seriesStyle(-1)}), 'others'));
}

/**
 * Values with their shares. Beyond the first few, they wait for a click.
 * @param {Tally[]} values most frequent first
 * @param {number} total
 */
function valueChips(values, total)
{
    const SHOWN = 2;
    /** @param {Tally} tally */
    const chip = ([value, count]) =>
        html('span', {
            class: 'chip',
            style: `--share: ${shareOf(count, total)}`,
            title: `${countText(count)} of ${countText(total)}`
        },
             html('small', {}, flooredPercentText(count, total)), ' ', value);
    const chips = html('span', {class: 'chips'}, values.slice(0, SHOWN).map(chip));
    if (values.length > SHOWN)
        chips.append(button(`+${values.length - SHOWN}`, () => fill(chips, values.map(chip))));
    return chips;
}

/**
 * Options for a chooser, whose values are the rows' indexes.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => string} nameOf
 * @returns {[number, string][]}
 */
function optionsOf(rows, nameOf)
{
    return rows.map((row, index) => [index, nameOf(row, index)]);
}
