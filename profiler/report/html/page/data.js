/* The profile, as the C files beside this folder write it. Rows refer to each other by index. */

/**
 * @typedef {[string, number]} Tally a value and how often it was seen
 * @typedef {{register: string, total: number, rises: number, values: Tally[]}} Sample
 *     The counts are exact if `rises` is 0, and lower bounds if not.
 * @typedef {{procedure: number, offset: number}} CodePlace
 * @typedef {{name: string, count: number}} Named
 * @typedef {{procedure: number, calls: number, self: number, inclusive: number}} Cost
 * @typedef {{name: string, path: string, isa: string, self: number}} ImageRow
 * @typedef {{name: string, image: number, address: string, calls: number, self: number,
 *     inclusive: number, cycles: number, misses?: number[]}} Procedure
 * @typedef {{caller: number, callee: number, calls: number, inclusive: number}} Arc
 * @typedef {{file: string, line: number}} Line
 *
 * @typedef {object} Summary
 * @property {string} command
 * @property {number} valuePeriod one execution in so many was seen; 0 without --values
 * @property {number} timelineStart
 * @property {number} timelineStep
 * @property {Named[]} events the instructions come first
 * @property {{name: string, value: string}[]} settings
 * @property {{key: string, words: string}[]} lacks
 * @property {ImageRow[]} images
 * @property {Procedure[]} procedures
 * @property {Arc[]} arcs
 * @property {(Line & {procedure: number, count: number})[]} hotLines
 * @property {(CodePlace & {text: string, count: number, sample: Sample})[]} candidates
 * @property {Named[]} mix
 * @property {Named[]} modes only a board has any
 * @property {{name: string, shape: string, accesses: number, misses: number}[]} caches
 */

/**
 * One procedure's code. An edge without `from` enters it, and one without `to` leaves.
 * @typedef {{offset: number, text: string, count: number, cycles: number, line?: number,
 *     misses?: number[], sample?: Sample, conditional?: true,
 *     targets?: (CodePlace & {count: number, call?: true})[]}} Insn
 *     `line` is an index into `lines`, and `call` marks tail calls too
 * @typedef {{offset: number, count: number}} Block
 * @typedef {{from?: number, to?: number, kind: string, count: number, chosen?: true}} Edge
 * @typedef {{source: (Line & {text: string})[], lines: Line[], insns: Insn[], blocks: Block[],
 *     edges: Edge[]}} Code
 */

/**
 * @typedef {Cost & {parent?: number}} Context each comes after its parent
 * @typedef {{id: number, run: number, name: string, instructions: number, costs: Cost[]}} Process
 * @typedef {Process & {process: number, start: number, end: number}} Thread
 * @typedef {{instructions: number, thread?: number, procedure?: number}} Slot
 * @typedef {{instructions: number, costs: Cost[], timeline: Slot[]}} Cpu
 * @typedef {{processes: Process[], threads: Thread[], cpus: Cpu[]}} Activity
 */

/**
 * Data flow. `from`, `to` and `party` are among `parties`, but a move is between processors.
 * @typedef {{name: string, image: string, address: string, size: number, procedure?: number,
 *     global?: true}} FlowName
 * @typedef {{cpu?: number, thread?: number}} Seat
 * @typedef {Seat & {from: number, to: number, bytes: number}} Transfer seated where it was loaded
 * @typedef {Seat & {datum: number, party: number, reads: number, writes: number}} Use
 * @typedef {{datum: number, from: number, to: number, bytes: number}} Move
 * @typedef {{datum: number, party: number, cpu: number, loaded: string, stored: string,
 *     accesses: number}} Sharer
 * @typedef {{address: string, datum: number, moves: number, falseMoves: number,
 *     falselyShared?: true, sharers: Sharer[]}} SharedLine
 * @typedef {{parties: FlowName[], data: FlowName[], transfers: Transfer[], uses: Use[],
 *     moves: Move[], lines: SharedLine[]}} Flow
 * @typedef {Seat & {from: number, to: number, result?: true, place: string, kinds: Tally[],
 *     values: Tally[]}} Passed
 */

/**
 * @typedef {{contexts: {contexts: Context[]}, activity: Activity, flow: Flow,
 *     passed: {passed: Passed[]}}} Parts
 */

/** @type {Summary} */
const profile = JSON.parse(String(document.scripts.namedItem('summary')?.text));
const instructionTotal = profile.events[0].count;

/** @type {Map<HTMLScriptElement, Promise<unknown>>} */
const unpackedParts = new Map();

/** @param {string} name */
function partElements(name)
{
    return [...document.scripts].filter(script => script.dataset.part === name);
}

/** @param {HTMLScriptElement} script */
function unpack(script)
{
    if (!unpackedParts.has(script)) {
        const text = atob(script.text);
        const bytes = new Uint8Array(text.length);
        for (let i = 0; i < text.length; i++)
            bytes[i] = text.charCodeAt(i);
        const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
        unpackedParts.set(script, new Response(stream).json());
    }
    return unpackedParts.get(script);
}

/**
 * @template {keyof Parts} Name
 * @param {Name} name
 * @returns {Promise<Parts[Name] | undefined>} undefined if the profile lacks it
 */
async function loadPart(name)
{
    const [script] = partElements(name);
    return script && /** @type {Parts[Name]} */ (await unpack(script));
}

/** @param {number} procedure */
async function loadCode(procedure)
{
    const script =
        partElements('code').filter(part => Number(part.dataset.first) <= procedure).pop();
    if (!script)
        throw new Error('the file is incomplete');
    return /** @type {Code[]} */ (await unpack(script))[procedure - Number(script.dataset.first)];
}

/** @param {keyof Parts} name */
function hasPart(name)
{
    return partElements(name).length > 0;
}

/** @param {'inclusive' | 'instructions' | 'libraries' | 'targets'} key */
function measured(key)
{
    return !profile.lacks.some(lack => lack.key === key);
}
