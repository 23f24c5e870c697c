// What the reader has narrowed the page to: one JVM, a range of time, one verdict.
import { Flag, episodes, isTimed, positionOf, report, standsOut } from "./trace.js";

/** @type {Scope} */
export const scope = { jvm: undefined, range: undefined, verdict: undefined };
/** @type {(() => void)[]} */
const followers = [];

/** @param {() => void} show Called now, and after each change. */
export function followScope(show) {
    followers.push(show);
    show();
}

/** @param {Scope} change */
export function narrow(change) {
    Object.assign(scope, change);
    for (const show of followers) show();
}

/** The JVM that is viewed alone, or the only one. */
export function loneJvm() {
    return scope.jvm || (report.jvms.count === 1 ? report.jvms.items[0] : undefined);
}

/** @param {number} id */
export function hasJvm(id) {
    return !scope.jvm || scope.jvm.id === id;
}

/** @param {Episode} episode */
function hasTime(episode) {
    if (!scope.range) return true;
    if (isTimed && episode.flags & Flag.UNTIMED) return false;
    return positionOf(episode) >= scope.range.from && positionOf(episode) <= scope.range.to;
}

/** @param {Episode} episode */
export function hasVerdict(episode) {
    return !scope.verdict || standsOut(episode) && episode.verdict === scope.verdict;
}

/** Those of the JVM and the range, whatever their verdict. */
export function episodesInScope() {
    return episodes.filter(episode => hasJvm(episode.jvm) && hasTime(episode));
}

/** Whether the sums of the whole trace are those of the scope. */
export function isWholeTrace() {
    return !scope.range && !scope.jvm;
}
