/* What each processor ran, over the event count of the whole machine. */

const TIMELINE_TICKS = 4;

/**
 * Slots in a row that have the same key, and are about as busy, as one bar.
 * @param {Slot[]} slots
 * @param {'thread' | 'procedure'} by
 */
function timelineBars(slots, by)
{
    const LEVELS = 16;
    /**
     * @type {{key: number, level: number, first: number, length: number, instructions: number}[]}
     */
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
    const length = cpus[0]?.timeline.length;
    if (!length)
        return card('Timeline', hint('A sum of several runs has no timeline.'));
    /** @type {('thread' | 'procedure')[]} */
    const colorings = threads.length > 1 ? ['thread', 'procedure'] : ['procedure'];
    const by = colorings.find(name => name === choice('color')) || colorings[0];
    const lanes = cpus.map(cpu => timelineBars(cpu.timeline, by));
    const keys = rankedBy([...groupBy(lanes.flat(), bar => bar.key)],
                          ([, bars]) => sumOf(bars, bar => bar.instructions))
                     .map(([key]) => key);
    /** @param {number} key */
    const nameOf = key =>
        by === 'thread' ? taskName(activity, threads[key]) : profile.procedures[key].name;
    /** @param {number} slot */
    const eventAt = slot => countText(profile.timelineStart + slot * profile.timelineStep);

    return card(
        'Timeline',
        toolRow(
            colorings.length > 1 &&
                chooser('color', 'Colour by', colorings.map(name => [name, name])),
            seriesLegend(keys.map(
                key => html('a', {href: addressOf(by, {id: key}), class: 'name'}, nameOf(key))))),
        html('div', {class: 'timeline'},
             lanes.flatMap(
                 (bars,
                  cpu) => [html('span', {}, cpuName(cpu)),
                           html('div', {class: 'lane'},
                                bars.map(
                                    bar => html('a', {
                                        href: addressOf(by, {id: bar.key}),
                                        tabindex: -1,
                                        title: `${nameOf(bar.key)}: ${
                                            countOf(bar.instructions, 'instruction')} from event ${
                                            eventAt(bar.first)}`,
                                        style: `left: ${100 * bar.first / length}%; width: ${
                                            100 * bar.length /
                                            length}%; height: ${100 * bar.level}%; ${
                                            seriesStyle(keys.indexOf(bar.key))}`,
                                    }))),
    ]),
             html('span', {}, 'event'),
             html('div', {class: 'axis'},
                  Array.from({length: TIMELINE_TICKS + 1},
                             (_, tick) =>
                                 html('span', {}, eventAt(tick * length / TIMELINE_TICKS))))),
        hint(
            'One instruction completes at a time, so processors take turns. A bar’s height is its processor’s share of ',
            `the interval, and its colour is the ${by} that the interval began with.`));
}
