// The trace that the page holds.
import { byId } from "./dom.js";
import { calendarDay, clockTime } from "./format.js";

/** @type {TraceReport} */
export const report = JSON.parse(byId("data").textContent || "");

export const Flag = { ABNORMAL: 1, HANDSHAKE: 2, INCOMPLETE: 4, OPEN: 8, UNTIMED: 16 };
export const verdictKinds = [...report.causeNames, "work", "no verdict",
    ...report.phaseNames.map(name => `long ${name === "at" ? "operation" : name}`)];
const POINT_FIELDS = 9;

/**
 * @param {number[]} rows
 * @param {number} at
 * @param {{number: number, begin: number}} before
 * @returns {Pause}
 */
function readPause(rows, at, before) {
    return {
        number: before.number + rows[at],
        begin: before.begin + rows[at + 1] * 1000,
        length: rows[at + 2],
        reach: rows[at + 3],
        delay: rows[at + 4],
        operation: report.operationNames[rows[at + 5]] || "",
        jvm: rows[at + 6],
        kind: verdictKinds[rows[at + 7]],
        flags: rows[at + 8],
        detail: undefined,
    };
}

function readPauses() {
    const origin = { number: 0, begin: 0 };
    /** @type {Map<number, Pause>} */
    const byNumber = new Map();
    for (let at = 0, before = origin; at < report.points.length; at += POINT_FIELDS) {
        const pause = readPause(report.points, at, before);
        byNumber.set(pause.number, pause);
        before = pause;
    }
    for (const detail of report.details) {
        const pause = readPause(detail.point, 0, origin);
        pause.detail = detail;
        byNumber.set(pause.number, pause);
    }
    return byNumber;
}

export const pausesByNumber = readPauses();
export const pauses = [...pausesByNumber.values()];
/** Without times, safepoints are placed by their order. */
export const isTimed = pauses.some(pause => !(pause.flags & Flag.UNTIMED));
export const isFromLog = report.jvms.count > 0 && report.jvms.items.every(jvm => jvm.fromLog);

/**
 * Abnormal, or not known to be ordinary.
 * @param {Pause} pause
 */
export function standsOut({ flags, kind }) {
    return Boolean(flags & Flag.ABNORMAL) || kind === "no verdict";
}

/**
 * A slow request lies outside the total, but is felt all the same.
 * @param {Pause} pause
 */
export function severity(pause) {
    return Math.max(pause.length, pause.delay);
}

/** @param {Pause} pause */
export function isLogged(pause) {
    return report.jvms.items.some(jvm => jvm.id === pause.jvm && jvm.fromLog);
}

/** @param {number} id */
export function jvmName(id) {
    const jvm = report.jvms.items.find(each => each.id === id);
    if (!jvm) return `JVM ${id}`;
    return [jvm.main || "JVM", jvm.pid ? `(pid ${jvm.pid})` : ""].join(" ").trim();
}

/** @param {Pause} pause */
export function operationName(pause) {
    if (pause.flags & Flag.HANDSHAKE) return `${pause.operation} handshake`.trim();
    return pause.operation || "safepoint";
}

/** @param {number} ns Since the trace's start. */
export function traceTime(ns) {
    if (report.startMs === undefined) return `${(ns / 1e9).toFixed(3)} s in`;
    const ms = report.startMs + ns / 1e6;
    const day = calendarDay(ms) === calendarDay(report.startMs) ? "" : `${calendarDay(ms)} `;
    return day + clockTime(ms, true);
}

/** @param {Pause} pause */
export function beginTime(pause) {
    return pause.flags & Flag.UNTIMED ? `no. ${pause.number}` : traceTime(pause.begin);
}

/** @param {Pause} pause */
export function linkTo(pause) {
    return `#safepoint=${pause.number}`;
}

/**
 * The safepoint that a repeat's verdict is quoted from, if it kept its detail.
 * @param {Repeat} repeat
 */
export function worstOf(repeat) {
    return pauses.find(({ detail, jvm, length }) => detail && jvm === repeat.jvm &&
        length === repeat.worst && detail.verdicts.some(v => v.text === repeat.verdict.text));
}
