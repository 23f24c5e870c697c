// The chosen safepoint in words.
import { byId, element, fill } from "./dom.js";
import { counted, duration } from "./format.js";
import { causeTag, lookOf } from "./palette.js";
import { threadName } from "./rows.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { Flag, beginTime, isLogged, jvmName, linkTo, operationName } from "./trace.js";
import { report, verdictKinds } from "./trace.js";

/** @param {Verdict} verdict */
function stackList(verdict) {
    const more = verdict.depth - verdict.stack.length;
    const frames = more ? [...verdict.stack, `and ${counted(more, "frame")} more`] : verdict.stack;
    return element("ol", "stack", ...frames.map(frame => element("li", "", frame)));
}

/**
 * @param {Verdict} verdict
 * @param {number} index
 */
function verdictCard(verdict, index) {
    const kind = verdictKinds[verdict.kind];
    const words = element("div", "",
        element("p", "says", index ? "Also " : "", causeTag(kind), verdict.text));
    if (verdict.detail && !verdict.text.includes(verdict.detail))
        words.append(element("p", "", verdict.detail));
    if (verdict.advice && !index) words.append(element("p", "advice", verdict.advice));
    const card = element("div", "verdict", words, verdict.stack.length ? stackList(verdict) : "");
    card.style.borderColor = lookOf(kind).colour;
    return card;
}

/** @param {Pause} pause */
function headline(pause) {
    const facts = [beginTime(pause) + (report.startMs === undefined ? "" : " UTC")];
    if (pause.delay > 0) facts.push(`${duration(pause.delay)} of delay`);
    if (pause.detail && pause.detail.requester)
        facts.push(`asked for by "${pause.detail.requester}"`);
    if (report.jvms.count > 1) facts.push(jvmName(pause.jvm));
    const state = pause.flags & Flag.OPEN ? "still open when the trace ended" :
        pause.flags & Flag.INCOMPLETE ? "seen only in part" : "";
    return [
        `${duration(pause.length)} ${operationName(pause)}`,
        state ? element("span", "alarm", state) : "",
        element("span", "quiet", facts.join(" · ")),
    ];
}

/** @param {Pause} pause */
function whatIsLeftOut(pause) {
    const { detail } = pause;
    if (!detail) return "To keep the report small, this safepoint kept only the figures above.";
    const { timeline } = detail;
    const notes = [];
    if (isLogged(pause) && pause.reach >= 0)
        notes.push("A log has the phases, but not what the threads were doing in them.");
    if (timeline && timeline.laneCount > timeline.lanes.length)
        notes.push(`${counted(timeline.laneCount - timeline.lanes.length, "more thread")} with ` +
            "less to show are left out.");
    if (timeline && timeline.merged)
        notes.push("Runs of very short intervals are drawn as the longest among them.");
    return notes.join(" ");
}

/** @param {Step[]} steps */
function showPath(steps) {
    const box = byId("path");
    fill(box, []);
    /** @type {HTMLElement} */ (box.parentElement).hidden = !steps.length;
    /** @type {Column<Step>[]} */
    const columns = [
        { title: "Phase", cell: step => report.phaseNames[step.phase] },
        textColumn("Thread", step => threadName({ tid: step.tid, name: step.thread })),
        numberColumn("TID", step => step.tid || undefined, String),
        {
            title: "Cause",
            cell: step => element("span", "", causeTag(report.causeNames[step.cause]),
                step.estimated ? " (estimated)" : ""),
        },
        numberColumn("Time", step => step.ns),
    ];
    new Table(box, columns).setRows(steps);
}

/** @param {Pause} pause */
export function explain(pause) {
    const { detail } = pause;
    const verdicts = detail && pause.flags & Flag.ABNORMAL ? detail.verdicts.map(verdictCard) : [];
    const instead = pause.flags & (Flag.ABNORMAL | Flag.INCOMPLETE) ?
        element("p", "", causeTag(pause.kind), `: ${lookOf(pause.kind).meaning}`) :
        element("p", "", "An ordinary one: nothing held it up for long.");
    fill(byId("headline"), headline(pause));
    fill(byId("verdicts"), verdicts.length ? verdicts : [instead]);
    byId("permalink").setAttribute("href", linkTo(pause));
    byId("timeline-note").textContent = whatIsLeftOut(pause);
    showPath(detail ? detail.path : []);
}
