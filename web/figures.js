// The figures of a part of the trace, worked out from its episodes.
import { Flag } from "./trace.js";

/** @param {Episode[]} among */
export function wholePauses(among) {
    return among.filter(({ kind, flags, weight }) =>
        kind.stopsTheWorld && weight && !(flags & Flag.INCOMPLETE));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} value
 */
export function sumOf(items, value) {
    return items.reduce((sum, item) => sum + Math.max(0, value(item)), 0);
}

/**
 * @param {number[]} values Those that are negative are not known.
 * @returns {Histogram | undefined}
 */
export function histogramOfValues(values) {
    const sorted = Float64Array.from(values.filter(value => value >= 0)).sort();
    if (!sorted.length) return undefined;
    /** @param {number} share */
    const percentile = share => sorted[Math.ceil(share * sorted.length) - 1];
    /** @param {number} ns */
    const powerOf = ns => Math.floor(Math.log2(Math.max(ns, 1)));
    const first = powerOf(sorted[0]), max = percentile(1);
    const doublings = new Array(powerOf(max) - first + 1).fill(0);
    for (const ns of sorted) doublings[powerOf(ns) - first]++;
    return {
        count: sorted.length, sum: sorted.reduce((a, b) => a + b), max, first, doublings,
        p50: percentile(0.5), p90: percentile(0.9), p99: percentile(0.99),
    };
}

/** @param {Episode[]} pauses */
export function operationsOf(pauses) {
    /** @type {Map<string, Required<Operation>>} */
    const byName = new Map();
    for (const { operation: name, length, delay } of pauses) {
        const sum = byName.get(name) || { name, count: 0, total: 0, max: 0, delay: 0 };
        sum.count++;
        sum.total += length;
        sum.max = Math.max(sum.max, length);
        sum.delay += Math.max(delay, 0);
        byName.set(name, sum);
    }
    return [...byName.values()].sort((a, b) => b.total - a.total);
}
