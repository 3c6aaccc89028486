/* The small pieces that views are made of: controls, cards and notes. */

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
    const menu = html('select', {name: key});
    for (const [value, name] of options)
        menu.append(html('option', {value, selected: String(value) === choice(key)}, name));
    menu.addEventListener('change', () => location.assign(addressWith({[key]: menu.value})));
    return html('label', {}, label, menu);
}

/**
 * A chooser of all, or of one by its index.
 * @param {string} key
 * @param {string} label
 * @param {string[]} names
 */
function indexChooser(key, label, names)
{
    return chooser(key, label, [['', 'all'], ...names.entries()]);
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
    return notice(`This profile has no ${what}. To get that, run with `, codeText(option), '.');
}

/** @param {string} what */
function notMeasured(what)
{
    const why = profile.lacks.length ? ', as it comes from a rewritten program' : '';
    return notice(`This profile has no ${what}${why}.`);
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
 * Shows the first few in a row, and the rest after a click.
 * @template Item
 * @param {Item[]} items
 * @param {number} few
 * @param {(item: Item) => HTMLElement} draw
 */
function firstFew(items, few, draw)
{
    const row = span('chips', items.slice(0, few).map(draw));
    if (items.length > few)
        row.append(button(`+${items.length - few}`, () => fill(row, items.map(draw))));
    return row;
}
