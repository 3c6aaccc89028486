/* The first view: the run's totals, and the top of each list. */

function eventFigures()
{
    const events = profile.events.filter(({name}) => measured('instructions') || name === 'calls');
    return figures(events.map(({name, count}) =>
                                  figure(name === 'cycles' ? 'cycles, estimated' : name, count)));
}

function hotLinesCard()
{
    /** @param {Summary['hotLines'][0]} row */
    const address = row => procedureAddress(row.procedure, {tab: 'source', line: lineText(row)});
    return card(
        'Hottest lines',
        table(
            'lines', profile.hotLines,
            [
                textColumn('Line', row => lineText(row), row => link(address(row), lineText(row))),
                procedureColumn('Procedure', row => row.procedure),
                countColumn('Instructions', row => row.count, instructionTotal),
            ],
            {
                page: 10,
                empty: 'This profile has no source lines. Build the program with -g to get them.'
            }));
}

function imagesCard()
{
    /** @param {ImageRow} image */
    const imageLink = image => html(
        'a',
        {href: addressOf('procedures', {image: profile.images.indexOf(image)}), title: image.path},
        image.name);
    return card('Images',
                table('images', profile.images,
                      [
                          textColumn('Image', image => image.name, imageLink),
                          textColumn('ISA', image => image.isa),
                          measured('instructions') &&
                              countColumn('Instructions', image => image.self, instructionTotal),
                      ],
                      {page: 10}));
}

function mixCard()
{
    return card('Instruction mix', table('mix', profile.mix, [
                    textColumn('Class', row => row.name),
                    countColumn('Instructions', row => row.count, instructionTotal),
                ]));
}

function candidatesCard()
{
    return card(
        'Candidates for specialising', hint('Hot instructions that nearly always give one value.'),
        table('candidates', profile.candidates,
              [
                  procedureColumn('Procedure', row => row.procedure),
                  textColumn('Address', row => addressText(row.procedure, row.offset), insnLink),
                  textColumn('Instruction', row => row.text, row => html('code', {}, row.text)),
                  textColumn('Value', row => row.sample.values[0][0],
                             row => valueChips(row.sample.values, row.sample.total)),
                  countColumn('Executions', row => row.count),
              ],
              {page: 10, keepOrder: true}));
}

function cachesCard()
{
    /** @param {string} name */
    const byMisses = name => link(addressOf('procedures', {'all.sort': missesTitle(name)}), name);
    return card('Caches and predictors',
                table('caches', profile.caches,
                      [
                          textColumn('Unit', cache => cache.name, cache => byMisses(cache.name)),
                          textColumn('Shape', cache => cache.shape),
                          countColumn('Accesses', cache => cache.accesses),
                          {
                              ...countColumn('Misses', cache => cache.misses),
                              cell: cache => countWithBar(cache.misses, cache.accesses)
                          },
                      ],
                      {keepOrder: true}));
}

function settingsCard()
{
    const absent = [
        !profile.valuePeriod && ['values', '--values'],
        !hasPart('flow') && ['data flow', '--flow'],
        !profile.caches.length && ['cache misses', 'qsim cache --profile'],
    ].flatMap(row => row ? [row] : []);
    return card(
        'The run',
        html('dl', {},
             [{name: 'command', value: profile.command}, ...profile.settings].flatMap(
                 ({name, value}) =>
                     value ? [html('dt', {}, name), html('dd', {}, html('code', {}, value))] : []),
             absent.flatMap(([what, option]) => [html('dt', {}, what),
                                                 html('dd', {class: 'hint'}, 'not collected; use ',
                                                      html('code', {}, option))])));
}

function showOverview()
{
    const counted = measured('instructions');
    return [
        html('h1', {}, 'Overview'),
        profile.lacks.length > 0 &&
            notice(`This profile lacks ${profile.lacks.map(lack => lack.words).join('; ')}.`),
        eventFigures(),
        sideBySide(card(counted ? 'Hottest procedures' : 'Most called procedures',
                        table('top', indexesOf(profile.procedures),
                              [
                                  procedureColumn('Procedure', id => id),
                                  ...costColumns(id => profile.procedures[id], instructionTotal)
                                      .slice(0, counted ? -1 : undefined),
                              ],
                              {page: 10})),
                   counted && hotLinesCard()),
        profile.valuePeriod > 0 && candidatesCard(),
        profile.caches.length > 0 && cachesCard(),
        sideBySide(imagesCard(), counted && mixCard(), settingsCard()),
    ];
}
