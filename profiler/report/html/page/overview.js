/* The first view: the run's totals, and the top of each list. */

const OVERVIEW_ROWS = {
    page: 10
};

function eventFigures()
{
    // A kind of event that has no count may be one that this kind of run cannot have, or measure.
    const events = profile.events.filter(({count}) => count > 0);
    return figures(
        events.map(({name, count}) => figure(name.replace('cycles', '$&, estimated'), count)));
}

function hotProceduresCard()
{
    const list = table('top', indexesOf(profile.procedures), OVERVIEW_ROWS, [
        procedureColumn(id => id),
        ...costColumns(id => profile.procedures[id], instructionTotal).filter(Boolean).slice(0, 2),
    ]);
    return card(measured('instructions') ? 'Hottest procedures' : 'Most called procedures', list);
}

function hotLinesCard()
{
    const empty = 'This profile has no source lines. Build the program with -g to get them.';
    const list = table('lines', profile.hotLines, {...OVERVIEW_ROWS, empty}, [
        textColumn('Line', row => lineText(row), row => lineLink(row.procedure, row)),
        procedureColumn(row => row.procedure),
        shareColumn('Instructions', row => row.count, instructionTotal),
    ]);
    return card('Hottest lines', list);
}

function imagesCard()
{
    const {images} = profile;
    const list = table('images', indexesOf(images), OVERVIEW_ROWS, [
        textColumn('Image', id => images[id].name, imageLink),
        textColumn('ISA', id => images[id].isa),
        measured('instructions') && selfColumn(id => images[id].self, instructionTotal),
    ]);
    return card('Images', list);
}

/**
 * @param {string} title
 * @param {string} kind what the rows are
 * @param {Named[]} rows
 */
function splitCard(title, kind, rows)
{
    const list = table(kind.toLowerCase(), rows, {}, [
        textColumn(kind, row => row.name),
        shareColumn('Instructions', row => row.count, instructionTotal),
    ]);
    return rows.length > 0 && card(title, list);
}

function candidatesCard()
{
    const list = table('candidates', profile.candidates, {...OVERVIEW_ROWS, keepOrder: true}, [
        procedureColumn(row => row.procedure),
        textColumn('Address', row => addressText(row.procedure, row.offset), row => insnLink(row)),
        textColumn('Instruction', row => row.text, row => codeText(row.text)),
        textColumn('Value', row => row.sample.values[0][0],
                   ({sample}) => valueChips(sample.values, sample.total)),
        countColumn('Executions', row => row.count),
    ]);
    return card('Candidates for specialising',
                hint('Hot instructions that nearly always give one value.'), list);
}

function cachesCard()
{
    /** @param {string} name */
    const byMisses = name => link(addressOf('procedures', {'all.sort': missesTitle(name)}), name);
    const list = table('caches', profile.caches, {keepOrder: true}, [
        textColumn('Unit', row => row.name, row => byMisses(row.name)),
        textColumn('Shape', row => row.shape),
        countColumn('Accesses', row => row.accesses),
        countColumn('Misses', row => row.misses, row => countWithBar(row.misses, row.accesses)),
    ]);
    return card('Caches and predictors', list);
}

function settingsCard()
{
    const list = html('dl', {});
    for (const {name, value} of [{name: 'command', value: profile.command}, ...profile.settings])
        if (value)
            list.append(html('dt', {}, name), html('dd', {}, codeText(value)));
    const extras = [
        {name: 'values', has: profile.valuePeriod > 0, option: '--values'},
        {name: 'data flow', has: hasPart('flow'), option: '--flow'},
        {name: 'cache misses', has: profile.caches.length > 0, option: 'qsim cache --profile'},
    ];
    for (const {name, option} of extras.filter(extra => !extra.has))
        list.append(html('dt', {}, name), html('dd', {}, 'not collected; use ', codeText(option)));
    return card('The run', list);
}

function showOverview()
{
    const lacks = profile.lacks.map(lack => lack.words).join('; ');
    return [
        html('h1', {}, 'Overview'),
        lacks && notice(`This profile lacks ${lacks}.`),
        eventFigures(),
        sideBySide(hotProceduresCard(), measured('instructions') && hotLinesCard()),
        profile.valuePeriod > 0 && candidatesCard(),
        profile.caches.length > 0 && cachesCard(),
        sideBySide(imagesCard(), splitCard('Modes', 'Mode', profile.modes),
                   splitCard('Instruction mix', 'Class', profile.mix), settingsCard()),
    ];
}
