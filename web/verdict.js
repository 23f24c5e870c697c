// The chosen episode in words.
import { byId, element, fill, prose } from "./dom.js";
import { counted, duration } from "./format.js";
import { causeTag, lookOf } from "./palette.js";
import { threadName } from "./rows.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { Flag, beginTime, causeNames, isLogged, jvmName, operationName } from "./trace.js";
import { phaseNames, report, verdictKinds } from "./trace.js";

const LONG_NS = 2e6;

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
        element("p", "says", index ? "Also " : "", causeTag(kind), ...prose(verdict.text)));
    if (verdict.detail && !verdict.text.includes(verdict.detail))
        words.append(element("p", "", verdict.detail));
    if (verdict.advice && !index) words.append(element("p", "advice", ...prose(verdict.advice)));
    const card = element("div", "verdict", words, verdict.stack.length ? stackList(verdict) : "");
    card.style.borderColor = lookOf(kind).colour;
    return card;
}

/** @param {Episode} episode */
function headline(episode) {
    const { detail, flags } = episode;
    const facts = [`${beginTime(episode)} ${report.zone || ""}`.trim()];
    if (detail && detail.held !== undefined && detail.held < 0.9 * episode.length)
        facts.push(`threads stood still for ${duration(detail.held)}`);
    if (episode.delay > 0) facts.push(`${duration(episode.delay)} of delay`);
    if (detail && detail.requester) facts.push(`asked for by ${detail.requester}`);
    if (report.jvms.count > 1) facts.push(jvmName(episode.jvm));
    const state = flags & Flag.DIED ? "the JVM died in it" :
        flags & Flag.OPEN ? "still open when the trace ended" :
            flags & Flag.INCOMPLETE ? "seen only in part" : "";
    return [
        `${duration(episode.length)} ${operationName(episode)}`,
        state ? element("span", "alarm", state) : "",
        element("span", "quiet", facts.join(" · ")),
    ];
}

/** @param {Episode} episode */
function whatIsLeftOut(episode) {
    const { detail } = episode;
    if (!detail) return "To keep the report small, this one kept only the figures above.";
    const { timeline } = detail;
    const notes = [];
    if (!timeline && !detail.path && !isLogged(episode))
        notes.push("To keep the report small, this one kept its verdict but not its threads.");
    if (isLogged(episode) && episode.reach >= 0)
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
        { title: "Phase", cell: step => phaseNames[step.phase] },
        textColumn("Thread", step => threadName({ tid: step.tid, name: step.thread })),
        numberColumn("TID", step => step.tid || undefined, String),
        {
            title: "Cause",
            cell: step => element("span", "", causeTag(causeNames[step.cause]),
                step.estimated ? " (estimated)" : ""),
        },
        numberColumn("Time", step => step.ns),
    ];
    new Table(box, columns).setRows(steps);
}

/** @param {Episode} episode */
function withoutVerdict(episode) {
    if (episode.length < LONG_NS) return "An ordinary one: nothing held it up for long.";
    return isLogged(episode) ? "A log does not say what its threads were doing." :
        "No thread was kept waiting for long. The time is work, or lies after the delay's end.";
}

/** @param {Episode} episode */
export function explain(episode) {
    const { detail, flags } = episode;
    const verdicts = detail && flags & Flag.ABNORMAL ? detail.verdicts.map(verdictCard) : [];
    const instead = episode.flags & (Flag.ABNORMAL | Flag.INCOMPLETE) ?
        element("p", "", causeTag(episode.verdict), `: ${lookOf(episode.verdict).meaning}`) :
        element("p", "", withoutVerdict(episode));
    fill(byId("headline"), headline(episode));
    fill(byId("verdicts"), verdicts.length ? verdicts : [instead]);
    fill(byId("about"), prose(detail && detail.about || ""));
    byId("timeline-note").textContent = whatIsLeftOut(episode);
    showPath(detail && detail.path || []);
}
