// Numbers and times as people read them.

/** @type {[number, string][]} */
const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

/** @param {number} ns */
function unitOf(ns) {
    return UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) || UNITS[3];
}

/**
 * Three digits, as on the command line. A dash for what is not known.
 * @param {number | undefined} ns
 */
export function duration(ns) {
    if (ns === undefined || ns < 0) return "–";
    const minutes = Math.floor(ns / 6e10);
    if (ns >= 1e12) return minutes < 120 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`;
    const [size, unit] = unitOf(ns);
    const value = ns / size;
    const decimals = size === 1 ? 0 : Number(value < 99.95) + Number(value < 9.995);
    return `${value.toFixed(decimals)} ${unit}`;
}

/**
 * Two digits: a percentile comes from a histogram whose buckets are an eighth wide.
 * @param {number} ns
 */
export function roughly(ns) {
    const rounded = Number(ns.toPrecision(2));
    const [size, unit] = unitOf(rounded);
    return rounded >= 1e12 ? duration(ns) : `${Number((rounded / size).toFixed(1))} ${unit}`;
}

/** @param {number} share */
export function percent(share) {
    return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

/**
 * With just the digits that tell it from an instant `step` away.
 * @param {number} ns
 * @param {number} step
 */
export function instant(ns, step) {
    if (ns === 0) return "0";
    const [size, unit] = unitOf(ns);
    const decimals = Math.max(0, Math.min(9, Math.ceil(Math.log10(size / step) - 1e-9)));
    return `${(ns / size).toFixed(decimals).replace("-", "−")} ${unit}`;
}

/**
 * The time of day.
 * @param {number} ms Since the epoch, moved into the zone of the report.
 * @param {boolean} withFraction
 */
export function clockTime(ms, withFraction) {
    return new Date(ms).toISOString().slice(-13, withFraction ? -1 : -5);
}

/** @param {number} ms Since the epoch. */
export function calendarDay(ms) {
    return new Date(ms).toISOString().slice(0, -14);
}

/** @param {number} count */
export function grouped(count) {
    return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
