/* What each processor ran, over the event count of the whole machine. */

const TIMELINE_TICKS = 4;

/**
 * @typedef {object} Bar
 * @property {number} key its thread or procedure
 * @property {number} level how busy the processor was, from 0 to 1
 * @property {number} first slot
 * @property {number} length in slots
 * @property {number} instructions
 */

/** @param {number} slot */
function slotEvent(slot)
{
    return countText(profile.timelineStart + Math.round(slot * profile.timelineStep));
}

/**
 * Slots in a row that have the same key, and are about as busy, as one bar.
 * @param {Slot[]} slots
 * @param {'thread' | 'procedure'} by
 */
function timelineBars(slots, by)
{
    const LEVELS = 16;
    /** @type {Bar[]} */
    const bars = [];
    slots.forEach(({instructions, [by]: key}, i) => {
        if (key === undefined)
            return;
        const level = Math.ceil(LEVELS * instructions / profile.timelineStep) / LEVELS;
        const last = bars[bars.length - 1];
        if (last?.key === key && last.level === level && last.first + last.length === i) {
            last.length++;
            last.instructions += instructions;
        } else {
            bars.push({key, level, first: i, length: 1, instructions});
        }
    });
    return bars;
}

/** @param {Activity} activity */
function timelineCard(activity)
{
    const {cpus, threads} = activity;
    const slots = cpus[0].timeline.length;
    if (!slots)
        return card('Timeline', hint('A sum of several runs has no timeline.'));
    /** @type {('thread' | 'procedure')[]} */
    const colorings = threads.length > 1 ? ['thread', 'procedure'] : ['procedure'];
    const by = colorings.find(name => name === choice('color')) || colorings[0];
    const lanes = cpus.map(cpu => timelineBars(cpu.timeline, by));
    const groups = [...groupBy(lanes.flat(), bar => bar.key).values()];
    const keys =
        rankedBy(groups, bars => sumOf(bars, bar => bar.instructions)).map(([bar]) => bar.key);
    /** @param {number} key */
    const nameOf = key =>
        by === 'thread' ? taskName(activity, threads[key]) : profile.procedures[key].name;

    /** @param {Bar} bar */
    const drawBar = ({key, level, first, length, instructions}) => html('a', {
        href: addressOf(by, {id: key}),
        tabindex: -1, // the legend and the tables have the same links, and far fewer
        title: `${nameOf(key)}: ${countOf(instructions, 'instruction')} from ${slotEvent(first)}`,
        style: `height: ${100 * level}%;` + acrossStyle(first / slots, length / slots) +
                   seriesStyle(keys.indexOf(key)),
    });
    const chart = html('div', {class: 'timeline'});
    for (const [cpu, bars] of lanes.entries())
        chart.append(span('', cpuName(cpu)), span('lane', bars.map(drawBar)));
    const ticks = Array.from({length: TIMELINE_TICKS + 1}, (_, i) => i * slots / TIMELINE_TICKS);
    chart.append(span('', 'event'), span('axis', ticks.map(slot => span('', slotEvent(slot)))));

    const tools = [
        colorings.length > 1 && chooser('color', 'Colour by', colorings.map(name => [name, name])),
        seriesLegend(keys.map(key => nameLink(addressOf(by, {id: key}), nameOf(key)))),
    ];
    const help = hint([
        'One instruction completes at a time, so processors take turns. ',
        'A bar’s height is its processor’s share of the interval, ',
        `and its colour is the ${by} that the interval began with.`,
    ]);
    return card('Timeline', toolRow(tools), chart, help);
}
