// Turns a safepoint into the rows of its timeline.
import { Flag, isLogged, report } from "./trace.js";

const INTERVAL_FIELDS = 6;
const LEADING_SHARE = 0.02;
const STATE_NAMES = [...report.causeNames, "asleep"];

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
 * Running on the critical path in cleanup and at the safepoint is the operation's work.
 * @param {Span} span
 * @param {number[]} starts
 * @returns {Span[]}
 */
function markWork(span, starts) {
    const begin = Math.max(span.begin, starts[report.phaseNames.indexOf("cleanup")]);
    const end = Math.min(span.end, starts[report.phaseNames.indexOf("leave")]);
    if (span.state !== "running" || begin >= end) return [span];
    const work = { ...span, begin, end, state: "work" };
    return [{ ...span, end: begin }, work, { ...span, begin: end }]
        .filter(part => part.end > part.begin);
}

/**
 * With no timeline, the phases follow from their lengths.
 * @param {Pause} pause
 */
function phasesFromLengths(pause) {
    /** @type {Span[]} */
    const phases = [];
    let at = 0;
    /** @type {Record<string, number>} */
    const lengths = pause.detail ? pause.detail.phases : { reach: pause.reach };
    for (const name of ["reach", "cleanup", "at", "leave"]) {
        if (lengths[name] > 0) phases.push(plainSpan(at, at += lengths[name], name));
    }
    if (at < pause.length) phases.push(plainSpan(at, pause.length, at ? "the rest" : "total"));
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
 * @param {Pause} pause
 * @returns {{phases: Span[], critical: Span[], rows: Row[]}}
 */
export function layOut(pause) {
    const timeline = pause.detail && pause.detail.timeline;
    if (isLogged(pause) && pause.reach < 0)
        return { phases: [plainSpan(0, pause.length, "total")], critical: [], rows: [] };
    if (!pause.detail || !timeline)
        return { phases: phasesFromLengths(pause), critical: [], rows: [] };
    const { starts, labels } = timeline;
    const verdict = pause.flags & Flag.ABNORMAL ? pause.detail.verdicts[0] : undefined;
    const critical = readSpans(timeline.critical, labels).flatMap(span => markWork(span, starts));
    const lanes = timeline.lanes.filter(lane => lane.tid || !isLogged(pause));
    const rows = lanes.map(lane => {
        const own = critical.filter(span => lane.tid && span.tid === lane.tid);
        const culprit = Boolean(verdict && verdict.tid && verdict.tid === lane.tid);
        const leading = culprit || lengthOf(own) > lengthOf(critical) * LEADING_SHARE;
        const spans = readSpans(lane.intervals, labels);
        return { name: threadName(lane), spans, critical: own, lane, culprit, leading };
    });
    return {
        phases: report.phaseNames.map((name, i) => plainSpan(starts[i], starts[i + 1], name))
            .filter(phase => phase.end > phase.begin),
        critical: isLogged(pause) ? [] : critical,
        rows: inReadingOrder(rows, starts[report.phaseNames.indexOf("leave")]),
    };
}
