/* Makes elements. A string always becomes text, never markup, so it may be a user's. */

/**
 * @typedef {Node | string | false | undefined} Child the last two are left out
 * @typedef {Child | Child[]} Content
 * @typedef {Record<string, string | number | boolean | undefined>} Attributes
 */

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Content[]} content
 */
function fill(element, ...content)
{
    element.replaceChildren();
    for (const child of content.flat())
        if (child)
            element.append(child);
    return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes)
{
    for (const [name, value] of Object.entries(attributes))
        if (value !== undefined && value !== false)
            element.setAttribute(name, String(value));
    return element;
}

/**
 * The names that have true values, for a class attribute.
 * @param {Record<string, unknown>} wanted
 */
function classes(wanted)
{
    return Object.keys(wanted).filter(name => wanted[name]).join(' ');
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function html(tag, attributes, ...content)
{
    return fill(withAttributes(document.createElement(tag), attributes), ...content);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function svg(tag, attributes, ...content)
{
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    return fill(withAttributes(element, attributes), ...content);
}

/**
 * @param {string} className
 * @param {Content[]} content
 */
function span(className, ...content)
{
    return html('span', {class: className}, ...content);
}

/**
 * @param {string} className
 * @param {Content[]} content
 */
function td(className, ...content)
{
    return html('td', {class: className}, ...content);
}

/** @param {string} text */
function codeText(text)
{
    return html('code', {}, text);
}

/**
 * The style that puts a box across a part of its container.
 * @param {number} left from 0 to 1
 * @param {number} width
 */
function acrossStyle(left, width)
{
    return `left: ${100 * left}%; width: ${100 * width}%;`;
}
