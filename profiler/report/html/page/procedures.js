/* The table of all procedures. */

/** @param {string} cache */
function missesTitle(cache)
{
    return `${cache} misses`;
}

/**
 * Self, inclusive and calls, as far as the profile has them.
 * @template Row
 * @param {(row: Row) => Omit<Cost, 'procedure'>} costOf
 * @param {number} whole
 * @returns {(Column<Row> | false)[]}
 */
function costColumns(costOf, whole)
{
    return [
        measured('instructions') && countColumn('Self', row => costOf(row).self, whole),
        measured('inclusive') && countColumn('Inclusive', row => costOf(row).inclusive, whole),
        countColumn('Calls', row => costOf(row).calls),
    ];
}

/** @param {number} procedure */
function imageName(procedure)
{
    return profile.images[profile.procedures[procedure].image].name;
}

function showProcedures()
{
    const {procedures} = profile;
    const image = chosenIndex('image', profile.images);
    const ids =
        indexesOf(procedures).filter(id => image === undefined || procedures[id].image === image);
    const list = table(
        'all', ids,
        [
            procedureColumn('Procedure', id => id),
            textColumn('Image', imageName),
            ...costColumns(id => procedures[id], instructionTotal),
            measured('instructions') && countColumn('Est. cycles', id => procedures[id].cycles),
            ...profile.caches.map(({name}, cache) => countColumn(
                                      missesTitle(name), (/** @type {number} */ id) =>
                                                             procedures[id].misses?.[cache] || 0)),
        ],
        {page: 100, search: 'Find a procedure'});
    list.querySelector('.tool-row')?.append(chooser('image', 'Image', [
        ['', 'all'], ...optionsOf(profile.images, ({name}) => name)
    ]));
    return [html('h1', {}, 'Procedures'), card('', list)];
}
