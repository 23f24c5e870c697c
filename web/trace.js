// The trace that the page holds.
import { byId } from "./dom.js";
import { calendarDay, clockTime } from "./format.js";
import { LINK_PREFIX } from "./released.js";

/** @type {TraceReport} */
export const report = JSON.parse(byId("data").textContent || "");

export const Flag = { ABNORMAL: 1, DIED: 2, INCOMPLETE: 4, OPEN: 8, UNTIMED: 16 };
export const causeNames = report.causes.map(cause => cause.name);
export const phaseNames = report.phases.map(phase => phase.name);
export const verdictKinds = [...causeNames, "work", "no verdict",
    ...phaseNames.map(name => `long ${name === "at" ? "operation" : name}`)];
const POINT_FIELDS = 12;

/**
 * @param {number[]} rows
 * @param {number} at
 * @param {{number: number, begin: number}} before
 * @returns {Episode}
 */
function readEpisode(rows, at, before) {
    const [number, begin, length, reach, delay, lost, heap, kind, operation, jvm, verdict, flags] =
        rows.slice(at, at + POINT_FIELDS);
    return {
        number: before.number + number,
        begin: before.begin + begin * 1000,
        length, reach, delay, lost, heap, jvm, flags,
        weight: report.perPoint,
        kind: report.kinds[kind],
        operation: report.operationNames[operation] || "",
        verdict: verdictKinds[verdict],
        detail: undefined,
    };
}

function readEpisodes() {
    const origin = { number: 0, begin: 0 };
    /** @type {Map<number, Episode>} */
    const byNumber = new Map();
    for (let at = 0, before = origin; at < report.points.length; at += POINT_FIELDS) {
        const episode = readEpisode(report.points, at, before);
        byNumber.set(episode.number, episode);
        before = episode;
    }
    for (const detail of report.details) {
        const own = readEpisode(detail.point, 0, origin);
        // One that is not among the points is counted by the point that stands for it.
        byNumber.set(own.number,
            { ...byNumber.get(own.number) || { ...own, lost: 0, weight: 0 }, detail });
    }
    return byNumber;
}

export const episodesByNumber = readEpisodes();
export const episodes = [...episodesByNumber.values()];
/** Without times, episodes are placed by their order. */
export const isTimed = episodes.some(episode => !(episode.flags & Flag.UNTIMED));
export const isFromLog = report.jvms.count > 0 && report.jvms.items.every(jvm => jvm.fromLog);
export const seenKinds = report.kinds.filter(kind => episodes.some(each => each.kind === kind));
export const allKindsName = seenKinds.map(kind => kind.plural).join(", ")
    .replace(/, (\w+)$/, " and $1");

/**
 * Abnormal, or not known to be ordinary.
 * @param {Episode} episode
 */
export function standsOut({ flags, verdict }) {
    return Boolean(flags & Flag.ABNORMAL) || verdict === "no verdict" && !isFromLog;
}

/**
 * A slow request lies outside the total, but is felt all the same.
 * @param {Episode} episode
 */
export function severity(episode) {
    return Math.max(episode.length, episode.delay);
}

/** @param {Episode[]} among */
export function severest(among) {
    return among.length ? among.reduce((a, b) => severity(b) > severity(a) ? b : a) : undefined;
}

/** @param {Episode} episode */
export function positionOf(episode) {
    return isTimed ? episode.begin : episode.number;
}

/** @param {Episode} episode */
export function isLogged(episode) {
    return report.jvms.items.some(jvm => jvm.id === episode.jvm && jvm.fromLog);
}

/** @param {number} id */
export function jvmName(id) {
    const jvm = report.jvms.items.find(each => each.id === id);
    return jvm ? jvm.name : `JVM ${id}`;
}

/** @param {Episode} episode */
export function operationName({ kind, operation }) {
    return kind.stopsTheWorld ? operation || kind.name : `${operation} ${kind.name}`.trim();
}

/** @param {number} ns Since the trace's start. */
export function traceTime(ns) {
    if (report.startMs === undefined) return `${(ns / 1e9).toFixed(3)} s in`;
    const ms = report.startMs + ns / 1e6;
    const day = calendarDay(ms) === calendarDay(report.startMs) ? "" : `${calendarDay(ms)} `;
    return day + clockTime(ms, true);
}

/** @param {Episode} episode */
export function beginTime(episode) {
    return episode.flags & Flag.UNTIMED ? `no. ${episode.number}` : traceTime(episode.begin);
}

/** @param {Episode} episode */
export function linkTo(episode) {
    return LINK_PREFIX + episode.number;
}

/**
 * @param {number} jvm
 * @param {Reference | undefined} reference
 */
export function referredTo(jvm, reference) {
    return reference && episodes.find(each =>
        each.jvm === jvm && each.begin === reference.begin && each.length === reference.length);
}
