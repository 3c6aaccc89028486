/* The frame of the page, and which view is in it. All that a view shows follows from the address,
 * such as #procedure?id=7&tab=source, so every view has a link and Back needs no help. */

/** @typedef {Record<string, string | number | undefined>} Choices */

/**
 * @type {Record<string, {show: () => Content | Promise<Content>, title?: string, under?: string}>}
 *     One with a title is in the menu, and any other is under one that is.
 */
const views = {
    overview: {title: 'Overview', show: showOverview},
    procedures: {title: 'Procedures', show: showProcedures},
    procedure: {under: 'procedures', show: showProcedure},
    flame: {title: 'Flame graph', show: showFlameGraph},
    flow: {title: 'Data flow', show: showDataFlow},
    globals: {title: 'Globals', show: showGlobals},
    global: {under: 'globals', show: showGlobal},
    processors: {title: 'Processors', show: showProcessors},
    threads: {title: 'Threads', show: showThreads},
    thread: {under: 'threads', show: showThread},
    process: {under: 'threads', show: showProcess},
};

function currentAddress()
{
    const [view, query] = location.hash.slice(1).split('?');
    return {
        view: Object.keys(views).includes(view) ? view : 'overview',
        choices: Object.fromEntries(new URLSearchParams(query)),
    };
}

/**
 * @param {string} view
 * @param {Choices} choices
 */
function addressOf(view, choices = {})
{
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(choices))
        if (value !== undefined && value !== '')
            query.set(key, String(value));
    return `#${view}${String(query) && '?'}${query}`;
}

/**
 * The address of this view, with some choices changed.
 * @param {Choices} changes
 */
function addressWith(changes)
{
    const {view, choices} = currentAddress();
    return addressOf(view, {...choices, ...changes});
}

/** @param {string} key */
function choice(key)
{
    return currentAddress().choices[key] || '';
}

/**
 * Undefined unless the choice is an index of one of the rows.
 * @param {string} key
 * @param {unknown[]} rows
 */
function chosenIndex(key, rows)
{
    return /^\d+$/.test(choice(key)) && Number(choice(key)) < rows.length ? Number(choice(key))
                                                                          : undefined;
}

/**
 * Notes a change that the view has already shown, without making it a step for Back.
 * @param {Choices} changes
 */
function remember(changes)
{
    history.replaceState(history.state, '', addressWith(changes));
}

function themeButton()
{
    const root = document.documentElement;
    root.dataset.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
    return button('Light / dark',
                  () => { root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark'; });
}

/** @param {string} view */
function menuLinks(view)
{
    const current = views[view].under || view;
    return Object.entries(views).map(
        ([name, {title}]) => title && tabLink(addressOf(name), title, name === current));
}

/** @param {string} view */
async function contentOf(view)
{
    try {
        return await views[view].show();
    } catch (error) {
        console.error(error);
        const cure = 'The report needs a browser from 2023 or later.';
        return notice(`This view cannot be shown: ${error}. ${cure}`);
    }
}

function startPage()
{
    const menu = html('nav', {'aria-label': 'Views'});
    const main = html('main', {tabindex: -1});
    document.title = `${profile.command} – qsim profile`;
    document.body.append(html('header', {}, html('b', {}, 'qsim'), menu,
                              html('code', {title: profile.command}, profile.command),
                              themeButton()),
                         main);

    // A view may be made later than the browser would restore its scrolling, so that is done here.
    /** @type {Map<number, number>} by the number that each step of the history has for its state */
    const scrolled = new Map();
    let shownStep = 0;
    history.scrollRestoration = 'manual';

    /**
     * @param {number} step
     * @param {Content} content
     */
    function present(step, content)
    {
        // One who has just used a chooser stays at it.
        const chooserName = document.activeElement?.closest('select')?.name;
        const top = scrolled.get(step) ?? (chooserName ? scrollY : undefined);
        shownStep = step;
        fill(menu, menuLinks(currentAddress().view));
        fill(main, content).setAttribute('aria-busy', 'false');
        const choosers = [...main.querySelectorAll('select')];
        (choosers.find(({name}) => name === chooserName) || main).focus({preventScroll: true});
        scrollTo(0, top || 0);
        if (top === undefined)
            main.querySelector('.target')?.scrollIntoView({block: 'center'});
    }

    async function show()
    {
        scrolled.set(shownStep, scrollY);
        const step = history.state || Math.random();
        history.replaceState(step, '');
        main.setAttribute('aria-busy', 'true');
        const content = await contentOf(currentAddress().view);
        if (history.state === step)
            present(step, content);
    }
    addEventListener('hashchange', show);
    show();
}

addEventListener('DOMContentLoaded', startPage);
