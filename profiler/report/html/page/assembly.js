/* A procedure's instructions under their source lines, with their values and their targets. */

const TARGETS_AT_FIRST = 3;

/** @param {string} text */
function paddedAssembly(text)
{
    const MNEMONIC_WIDTH = 7;
    return text.replace(/^\S+(?= )/, mnemonic => mnemonic.padEnd(MNEMONIC_WIDTH));
}

/** @param {Sample} sample */
function sampleChips({register, rises, values, total})
{
    const title = rises ? 'Too many values to keep: each share is a lower bound.'
                        : 'Every value that was seen.';
    return [
        html('span', {class: 'quiet', title}, `${register} ${rises ? '≈' : '='} `),
        values.length ? valueChips(values, total) : span('quiet', 'many values'),
    ];
}

/**
 * Where a branch or a call led.
 * @param {Insn} insn
 */
function targetLinks({targets = [], conditional, count})
{
    return firstFew(rankedBy(targets, target => target.count), TARGETS_AT_FIRST, target => {
        const {procedure, offset} = target;
        const away = procedureLink(procedure, {tab: 'assembly', at: offset || undefined});
        return span('destination', '→ ', target.call ? away : insnLink(target),
                    targets.length > 1 && ` ${countText(target.count)}`,
                    conditional && count > 0 && ` taken ${percentText(target.count, count)}`);
    });
}

/**
 * @param {number} id
 * @param {Insn} insn
 * @param {boolean} startsBlock
 */
function insnCells(id, insn, startsBlock)
{
    const address = addressText(id, insn.offset);
    const href = procedureAddress(id, {tab: 'graph', at: insn.offset});
    const title = 'Show this block in the control-flow graph';
    return [
        td('quiet', startsBlock ? html('a', {href, title}, address) : address),
        td('', paddedAssembly(insn.text)),
        td('rest', insn.targets ? targetLinks(insn) : insn.sample && sampleChips(insn.sample)),
    ];
}

/**
 * @param {number} id
 * @param {Code} code
 * @returns {ListingRow[]}
 */
function assemblyRows(id, {source, lines, insns, blocks})
{
    const texts = new Map(source.map(line => [lineKey(line), line.text]));
    const hottest = mostOf(insns, insn => insn.count);
    const blockStarts = new Set(blocks.map(block => block.offset));
    const sought = choice('at');

    /** @param {Line} line */
    const lineRow = line => {
        const text = [lineLink(id, line), '  ', texts.get(lineKey(line))?.trim()];
        return html('tr', {class: 'interleaved'}, costCells([], hottest),
                    html('td', {colspan: LISTING_OWN_COLUMNS}, text));
    };
    return insns.map((insn, i) => {
        const {offset, line, count} = insn;
        const isTarget = String(offset) === sought;
        const draw = () => {
            const row = html('tr', {class: classes({insn: true, unrun: !count, target: isTarget})});
            fill(row, costCells([insn], hottest), insnCells(id, insn, blockStarts.has(offset)));
            const startsLine = line !== undefined && line !== insns[i - 1]?.line;
            return startsLine ? [lineRow(lines[line]), row] : [row];
        };
        return {count, isTarget, draw};
    });
}

/** @param {number} id */
async function showAssembly(id)
{
    const code = await loadCode(id);
    if (!code.insns.length)
        return nothingCounted();
    const {valuePeriod} = profile;
    const last = valuePeriod ? 'Values and targets' : 'Targets';
    return card('', hottestLink(id, code, 'assembly'),
                listingTable(['Address', 'Instruction', last], assemblyRows(id, code)),
                valuePeriod > 1 &&
                    hint(`Values come from one execution in ${countText(valuePeriod)}.`),
                !valuePeriod && needsOption('value profile', '--values'));
}
