/* A procedure's source and its assembly, with heat, values and cache misses. */

const LISTING_MOST_ROWS = 1500; // a longer listing folds its coolest stretches away
const LISTING_SHORTEST_FOLD = 4;

/**
 * @typedef {object} ListingRow
 * @property {number} count what decides whether it is folded
 * @property {boolean} [isTarget] the address leads to it
 * @property {() => HTMLElement[]} draw
 */

/**
 * A row that stands for some others until it is clicked.
 * @param {ListingRow[]} rows
 */
function foldedRows(rows)
{
    const count = sumOf(rows, row => row.count);
    const label = `${countOf(rows.length, 'row')} ${
        count ? `with ${countOf(count, 'execution')}` : 'that never ran'}`;
    const fold = html('tr', {class: 'fold'});
    const unfold = () => fold.replaceWith(
        ...rows.slice(0, LISTING_MOST_ROWS).flatMap(row => row.draw()),
        ...rows.length > LISTING_MOST_ROWS ? [foldedRows(rows.slice(LISTING_MOST_ROWS))] : []);
    return fill(fold, html('td', {colspan: 99}, button(label, unfold)));
}

/**
 * @param {string[]} headings of the columns after the costs
 * @param {ListingRow[]} rows
 */
function listingTable(headings, rows)
{
    const NEAR_TARGET = 20;
    const tooCool = rankedBy(rows, row => row.count)[LISTING_MOST_ROWS]?.count ?? -1;
    const target = rows.findIndex(row => row.isTarget);
    /** @type {HTMLElement[]} */
    const drawn = [];
    /** @type {ListingRow[]} */
    let cool = [];
    const flush = () => {
        drawn.push(...cool.length < LISTING_SHORTEST_FOLD ? cool.flatMap(row => row.draw())
                                                          : [foldedRows(cool)]);
        cool = [];
    };
    rows.forEach((row, i) => {
        if (row.count <= tooCool && Math.abs(i - Math.max(target, 0)) > NEAR_TARGET) {
            cool.push(row);
        } else {
            flush();
            drawn.push(...row.draw());
        }
    });
    flush();
    const costs = ['Count', 'Est. cycles', ...profile.caches.map(({name}) => missesTitle(name))];
    return html('div', {class: 'scroller'},
                html('table', {class: 'listing'},
                     html('thead', {},
                          html('tr', {}, costs.map(title => html('th', {class: 'number'}, title)),
                               headings.map(title => html('th', {}, title)))),
                     html('tbody', {}, drawn)));
}

/**
 * The cells that start a row. With no instructions they are blank.
 * @param {Insn[]} insns
 * @param {number} hottest
 */
function costCells(insns, hottest)
{
    const count = sumOf(insns, insn => insn.count);
    const others = [
        sumOf(insns, insn => insn.cycles),
        ...profile.caches.map((_, cache) => sumOf(insns, insn => insn.misses?.[cache] || 0)),
    ];
    return [
        html('td', {class: 'number heat', style: heatStyle(count, hottest)},
             insns.length > 0 && countText(count)),
        ...others.map(other => html('td', {class: 'number quiet'}, other > 0 && countText(other))),
    ];
}

/** @param {Line} line */
function lineKey({file, line})
{
    return `${line} ${file}`;
}

/** @param {Insn} insn */
function sampleChips({sample})
{
    if (!sample)
        return undefined;
    const how = sample.rises ? 'Too many values to keep: each share is a lower bound.'
                             : 'Every value that was seen.';
    return [
        html('span', {class: 'quiet', title: how},
             `${sample.register} ${sample.rises ? '≈' : '='} `),
        sample.values.length ? valueChips(sample.values, sample.total)
                             : html('span', {class: 'quiet'}, 'many values'),
    ];
}

/**
 * Where a branch or a call led.
 * @param {number} id
 * @param {Insn} insn
 */
function targetLinks(id, insn)
{
    const MOST_TARGETS = 3;
    const targets = rankedBy(insn.targets || [], target => target.count);
    /** @param {CodePlace & {count: number}} target */
    const describe = target => html(
        'span', {class: 'destination'}, '→ ',
        target.procedure === id && target.offset
            ? insnLink(target)
            : procedureLink(target.procedure, {tab: 'assembly', at: target.offset || undefined}),
        targets.length > 1 && ` ${countText(target.count)}`,
        insn.conditional && insn.count > 0 && ` taken ${percentText(target.count, insn.count)}`);
    const links =
        html('span', {class: 'chips quiet'}, targets.slice(0, MOST_TARGETS).map(describe));
    if (targets.length > MOST_TARGETS)
        links.append(
            button(`+${targets.length - MOST_TARGETS}`, () => fill(links, targets.map(describe))));
    return links;
}

function nothingCounted()
{
    return measured('instructions') ? notice('None of its instructions was counted.')
                                    : notMeasured('instruction counts');
}

/** @param {string} text */
function paddedAssembly(text)
{
    const MNEMONIC_WIDTH = 7;
    return text.replace(/^\S+(?= )/, mnemonic => mnemonic.padEnd(MNEMONIC_WIDTH));
}

/** @param {number} id */
async function showAssembly(id)
{
    const code = await loadCode(id);
    if (!code.insns.length)
        return nothingCounted();
    const texts = new Map(code.source.map(line => [lineKey(line), line.text]));
    const hottest = mostOf(code.insns, insn => insn.count);
    const blockStarts = new Set(code.blocks.map(block => block.offset));

    /** @param {Line} line */
    const lineRow = line =>
        html('tr', {class: 'interleaved'}, costCells([], hottest),
             html('td', {colspan: 3},
                  link(procedureAddress(id, {tab: 'source', line: lineText(line)}), lineText(line)),
                  '  ', texts.get(lineKey(line))?.trim()));

    const rows = code.insns.map((insn, i) => {
        const {offset, line, count} = insn;
        const isTarget = choice('at') === String(offset);
        const address = addressText(id, offset);
        const draw =
            () => [...line !== undefined && line !== code.insns[i - 1]?.line
                       ? [lineRow(code.lines[line])]
                       : [],
                   html('tr', {class: classes({insn: true, unrun: !count, target: isTarget})},
                        costCells([insn], hottest),
                        html('td', {class: 'quiet'},
                             blockStarts.has(offset) ? html('a', {
                                 href: procedureAddress(id, {tab: 'graph', at: offset}),
                                 title: 'Show this block in the control-flow graph'
                             },
                                                            address)
                                                     : address),
                        html('td', {}, paddedAssembly(insn.text)),
                        html('td', {class: 'rest'},
                             insn.targets ? targetLinks(id, insn) : sampleChips(insn))),
        ];
        return {count, isTarget, draw};
    });
    const {valuePeriod} = profile;
    return card(
        '', hottestLink(id, code, 'assembly'),
        listingTable(['Address', 'Instruction', valuePeriod ? 'Values and targets' : 'Targets'],
                     rows),
        valuePeriod > 1 && hint(`Values come from one execution in ${countText(valuePeriod)}.`),
        !valuePeriod && needsOption('value profiles', '--values'));
}

/**
 * For a listing that is too long to take in at once.
 * @param {number} id
 * @param {Code} code
 * @param {string} tab
 */
function hottestLink(id, code, tab)
{
    const SCREENFUL = 80;
    const [{offset, line}] = rankedBy(code.insns, insn => insn.count);
    const choices = {tab, at: offset, line: line === undefined ? '' : lineText(code.lines[line])};
    return code.insns.length > SCREENFUL &&
           toolRow(link(procedureAddress(id, choices), 'Go to the hottest instruction'));
}

/**
 * One file's lines in order: those that have code, and those around them that could be read.
 * @param {number} id
 * @param {Code} code
 * @param {string} file
 * @param {Map<string, Insn[]>} insnsByLine
 * @param {number} hottest
 */
function sourceCard(id, code, file, insnsByLine, hottest)
{
    const texts =
        new Map(code.source.filter(row => row.file === file).map(row => [row.line, row.text]));
    const withCode = code.lines.filter(row => row.file === file).map(row => row.line);
    const numbers = [...new Set([...texts.keys(), ...withCode])].sort((a, b) => a - b);
    const rows = numbers.map((line, i) => {
        const insns = insnsByLine.get(lineKey({file, line})) || [];
        const count = sumOf(insns, insn => insn.count);
        const isTarget = choice('line') === lineText({file, line});
        const follows = !i || !texts.size || numbers[i - 1] === line - 1;
        const [first] = rankedBy(insns, insn => insn.count);
        const callees = new Set(insns.flatMap(insn => insn.targets || [])
                                    .filter(to => to.count && !to.offset)
                                    .map(to => to.procedure));
        const draw = () => [html(
            'tr', {
                class:
                    classes({line: true, apart: !follows, unrun: first && !count, target: isTarget})
            },
            costCells(insns, hottest),
            html('td', {class: 'number quiet'},
                 first
                     ? link(procedureAddress(id, {tab: 'assembly', at: first.offset}), String(line))
                     : String(line)),
            html('td', {class: 'text'}, texts.get(line)),
            html('td', {class: 'rest'},
                 html('span', {class: 'chips quiet'},
                      [...callees].map(callee => html('span', {class: 'destination'}, '→ ',
                                                      procedureLink(callee, {tab: 'source'}))))))];
        return {count, isTarget, draw};
    });
    return card(
        file,
        !texts.size &&
            notice(
                'This file could not be read when the report was made, so only its line numbers are shown.'),
        listingTable(['Line', 'Source', 'Calls'], rows));
}

/** @param {number} id */
async function showSource(id)
{
    if (!measured('instructions'))
        return notMeasured('instruction counts');
    const code = await loadCode(id);
    if (!code.lines.length)
        return notice('This procedure has no source lines. Build it with ', html('code', {}, '-g'),
                      ' to get them, or see its ',
                      link(procedureAddress(id, {tab: 'assembly'}), 'assembly'), '.');
    const placed = code.insns.filter(insn => insn.line !== undefined);
    /** @param {Insn} insn */
    const lineOf = insn => code.lines[Number(insn.line)];
    const insnsByLine = groupBy(placed, insn => lineKey(lineOf(insn)));
    const hottest = mostOf([...insnsByLine.values()], insns => sumOf(insns, insn => insn.count));
    const files = new Set(placed.map(insn => lineOf(insn).file));
    return [
        hottestLink(id, code, 'source'),
        ...[...files].map(file => sourceCard(id, code, file, insnsByLine, hottest))
    ];
}
