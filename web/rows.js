// Turns an episode into the rows of its timeline.
import { Flag, causeNames, isLogged, phaseNames } from "./trace.js";

const INTERVAL_FIELDS = 6;
const LEADING_SHARE = 0.02;
const STATE_NAMES = [...causeNames, "idle"];

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {Span[]} spans
 * @property {Span[]} critical The parts of the critical path that are this thread's.
 * @property {Lane} lane
 * @property {boolean} culprit
 * @property {boolean} leading The culprit, or on a good part of the critical path.
 */

/**
 * @param {number} begin
 * @param {number} end
 * @param {string} state
 * @returns {Span}
 */
function plainSpan(begin, end, state) {
    return { begin, end, state, tid: 0, cpu: -1, label: "" };
}

/** @param {Span[]} spans */
function lengthOf(spans) {
    return spans.reduce((sum, span) => sum + span.end - span.begin, 0);
}

/**
 * @param {number[]} rows
 * @param {string[]} labels
 */
function readSpans(rows, labels) {
    /** @type {Span[]} */
    const spans = [];
    for (let at = 0; at < rows.length; at += INTERVAL_FIELDS) {
        const [begin, length, state, tid, cpu, label] = rows.slice(at, at + INTERVAL_FIELDS);
        spans.push({
            begin, end: begin + length, state: STATE_NAMES[state], tid, cpu,
            label: labels[label] || "",
        });
    }
    return spans;
}

/**
 * Running on the critical path in the phases cleanup and at is the operation's work.
 * @param {Span} span
 * @param {number[]} starts
 * @returns {Span[]}
 */
function markWork(span, starts) {
    const begin = Math.max(span.begin, starts[phaseNames.indexOf("cleanup")]);
    const end = Math.min(span.end, starts[phaseNames.indexOf("leave")]);
    if (span.state !== "running" || begin >= end) return [span];
    const work = { ...span, begin, end, state: "work" };
    return [{ ...span, end: begin }, work, { ...span, begin: end }]
        .filter(part => part.end > part.begin);
}

/**
 * What comes after the delay's end is no part of any verdict.
 * @param {Span} span
 * @param {number} delayEnd
 * @returns {Span[]}
 */
function markUncounted(span, delayEnd) {
    if (span.end <= delayEnd) return [span];
    const rest = { ...span, begin: Math.max(span.begin, delayEnd), state: "not delay", label: "" };
    return span.begin < delayEnd ? [{ ...span, end: delayEnd }, rest] : [rest];
}

/**
 * The collector gives each phase's time but not its moment, so they are laid out by size.
 * @param {Episode} episode
 * @param {Span[]} phases
 */
function collectionPhases({ detail }, phases) {
    const operation = phases.find(phase => ["at", "total"].includes(phase.state));
    let at = operation ? operation.begin : 0;
    return (operation && detail && detail.gcPhases || [])
        .map(({ name, ns }) => plainSpan(at, at += ns, name));
}

/**
 * With no timeline, the phases follow from their lengths.
 * @param {Episode} episode
 */
function phasesFromLengths(episode) {
    /** @type {Span[]} */
    const phases = [];
    let at = 0;
    /** @type {Record<string, number>} */
    const lengths = episode.detail ? episode.detail.phases : { reach: episode.reach };
    for (const name of ["reach", "cleanup", "at", "leave"]) {
        if (lengths[name] > 0) phases.push(plainSpan(at, at += lengths[name], name));
    }
    if (at < episode.length) phases.push(plainSpan(at, episode.length, at ? "the rest" : "total"));
    return phases;
}

/**
 * @param {{tid: number, name?: string}} thread
 */
export function threadName({ name, tid }) {
    return name || (tid ? `tid ${tid}` : "unnamed thread");
}

/**
 * The VM thread, the culprit and the others on the path. Then the rest as they ran again,
 * which makes a staircase of a slow leave.
 * @param {Row[]} rows By their time on the critical path, after the VM thread.
 * @param {number} release
 */
function inReadingOrder(rows, release) {
    /** @param {Row} row */
    const place = row => {
        if (row === rows[0]) return -3;
        if (row.culprit) return -2;
        if (row.leading) return -1;
        const resumed = row.spans.find(span => span.state === "running" && span.begin >= release);
        return resumed ? resumed.begin : Number.MAX_VALUE;
    };
    return [...rows].sort((a, b) => place(a) - place(b));
}

/**
 * @param {Episode} episode
 * @param {Timeline | undefined} timeline
 */
function phasesOf(episode, timeline) {
    if (!episode.kind.hasPhases || isLogged(episode) && episode.reach < 0)
        return [plainSpan(0, episode.length, "total")];
    if (!timeline) return phasesFromLengths(episode);
    return phaseNames.map((name, i) => plainSpan(timeline.starts[i], timeline.starts[i + 1], name))
        .filter(phase => phase.end > phase.begin);
}

/**
 * @param {Episode} episode
 * @returns {{phases: Span[], collection: Span[], critical: Span[], rows: Row[], delayEnd?: number}}
 */
export function layOut(episode) {
    const timeline = episode.detail && episode.detail.timeline;
    const phases = phasesOf(episode, timeline), collection = collectionPhases(episode, phases);
    if (!episode.detail || !timeline) return { phases, collection, critical: [], rows: [] };
    const { starts, labels, uncounted } = timeline;
    const delayEnd = uncounted ? starts[starts.length - 1] - uncounted : Infinity;
    const verdict = episode.flags & Flag.ABNORMAL ? episode.detail.verdicts[0] : undefined;
    const critical = readSpans(timeline.critical, labels)
        .flatMap(span => episode.kind.hasPhases ? markWork(span, starts) : [span])
        .flatMap(span => markUncounted(span, delayEnd));
    const lanes = timeline.lanes.filter(lane => lane.tid || lane.name || !isLogged(episode));
    const rows = lanes.map(lane => {
        const own = critical.filter(span => lane.tid && span.tid === lane.tid &&
            span.begin < delayEnd);
        const culprit = Boolean(verdict && verdict.tid && verdict.tid === lane.tid);
        const leading = culprit || lengthOf(own) > lengthOf(critical) * LEADING_SHARE;
        const spans = readSpans(lane.intervals, labels);
        return { name: threadName(lane), spans, critical: own, lane, culprit, leading };
    });
    return {
        phases, collection, delayEnd,
        critical: isLogged(episode) ? [] : critical,
        rows: inReadingOrder(rows, starts[phaseNames.indexOf("leave")]),
    };
}
