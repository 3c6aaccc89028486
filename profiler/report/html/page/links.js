/* Links, and the addresses and names of what they lead to. */

/**
 * @param {string} href
 * @param {Content[]} content
 */
function link(href, ...content)
{
    return html('a', {href}, ...content);
}

/**
 * A name may be very long, so it is cut short and is whole in the tip.
 * @param {string} href
 * @param {string} name
 * @param {string} tip
 */
function nameLink(href, name, tip = name)
{
    return html('a', {href, class: 'name', title: tip}, name);
}

/**
 * @param {string} href
 * @param {string} title
 * @param {boolean} isCurrent
 */
function tabLink(href, title, isCurrent)
{
    return html('a', {href, 'aria-current': isCurrent && 'page'}, title);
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
    const {name} = profile.procedures[id];
    return nameLink(procedureAddress(id, choices), name, `${name} in ${imageName(id)}`);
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

/** @param {number} procedure */
function imageName(procedure)
{
    return profile.images[profile.procedures[procedure].image].name;
}

/**
 * @param {number} procedure
 * @param {Line} line
 */
function lineLink(procedure, line)
{
    return link(procedureAddress(procedure, {tab: 'source', line: lineText(line)}), lineText(line));
}

/** @param {number} image */
function imageLink(image)
{
    const {name, path} = profile.images[image];
    return nameLink(addressOf('procedures', {image}), name, path);
}
