/* The table of all procedures. */

/** @param {string} cache */
function missesTitle(cache)
{
    return `${cache} misses`;
}

/**
 * A rewritten program sees the calls to its libraries, and nothing of their cost.
 * @param {number} self
 */
function isCounted(self)
{
    return measured('instructions') && (self > 0 || measured('libraries'));
}

/**
 * @template Row
 * @param {(row: Row) => number} selfOf
 * @param {number} whole
 * @returns {Column<Row>}
 */
function selfColumn(selfOf, whole)
{
    return countColumn('Self', selfOf,
                       row => isCounted(selfOf(row)) ? countWithBar(selfOf(row), whole)
                                                     : span('quiet', 'not measured'));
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
        measured('instructions') && selfColumn(row => costOf(row).self, whole),
        measured('inclusive') && shareColumn('Inclusive', row => costOf(row).inclusive, whole),
        countColumn('Calls', row => costOf(row).calls),
    ];
}

/**
 * @param {number} cache
 * @returns {Column<number>}
 */
function missesColumn(cache)
{
    return countColumn(missesTitle(profile.caches[cache].name),
                       id => profile.procedures[id].misses?.[cache] || 0);
}

function showProcedures()
{
    const {procedures, images} = profile;
    const image = chosenIndex('image', images);
    const ids =
        indexesOf(procedures).filter(id => image === undefined || procedures[id].image === image);
    const tool = indexChooser('image', 'Image', images.map(({name}) => name));
    const list = table('all', ids, {page: 100, search: 'Find a procedure', tool}, [
        procedureColumn(id => id),
        textColumn('Image', imageName),
        ...costColumns(id => procedures[id], instructionTotal),
        measured('instructions') &&
            countColumn('Est. cycles', id => procedures[id].cycles,
                        id => isCounted(procedures[id].self) && countText(procedures[id].cycles)),
        ...indexesOf(profile.caches).map(missesColumn),
    ]);
    return [html('h1', {}, 'Procedures'), card('', list)];
}
