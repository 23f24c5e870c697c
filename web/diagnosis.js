// The top of the page: which JVMs lost time, to what, and what to change.
import { button, byId, element, fill, prose } from "./dom.js";
import { calendarDay, clockTime, counted, duration, percent } from "./format.js";
import { followScope, hasJvm, loneJvm, narrow, scope } from "./scope.js";
import { Table, numberColumn } from "./table.js";
import { episodes, isFromLog, jvmName, linkTo, referredTo, report, traceTime } from "./trace.js";

const FIRST_PROBLEMS = 3;
const FIRST_FINDINGS = 3;
/** A finding's episode lies no further from it than this. */
const NEARBY_NS = 1e8;

export function showSource() {
    const { jvms, startMs, zone } = report;
    const [jvm] = jvms.items;
    const name = jvms.count === 1 ? jvm.name : counted(jvms.count, "JVM");
    document.title = `${name} · whystw`;
    byId("source").textContent = [
        name,
        jvms.count === 1 && jvm.version && `JDK ${jvm.version}`,
        startMs !== undefined &&
            `${calendarDay(startMs)} ${clockTime(startMs, false)} ${zone || ""}`.trim(),
        isFromLog && "from its log alone",
    ].filter(part => part).join(" · ");
    byId("version").textContent = `whystw ${report.version}`;
}

/**
 * @param {Episode | undefined} episode
 * @param {string} text
 */
export function episodeLink(episode, text) {
    if (!episode) return "";
    const link = element("a", "", text);
    link.href = linkTo(episode);
    link.addEventListener("click", () => byId("episode").scrollIntoView({ block: "nearest" }));
    return link;
}

/**
 * @param {HTMLElement[]} cards
 * @param {number} shown
 * @param {string} noun
 */
function foldLater(cards, shown, noun) {
    const later = cards.slice(shown);
    if (!later.length) return cards;
    return [...cards.slice(0, shown),
        element("details", "", element("summary", "", counted(later.length, noun)), ...later)];
}

/**
 * @param {Jvm} jvm
 * @param {Problem} problem
 */
function problemCard(jvm, problem) {
    const card = element("div", "card", element("b", "", duration(problem.ns)),
        element("div", "",
            element("p", "", ...prose(problem.text), " ",
                episodeLink(referredTo(jvm.id, problem.worst), "Show")),
            element("p", "advice", ...prose(problem.advice || ""))));
    card.dataset.kind = problem.kind;
    return card;
}

export function showDiagnosis() {
    followScope(() => {
        const jvm = loneJvm() || report.jvms.items[0];
        if (!jvm) return fill(byId("diagnosis"), [element("h1", "", "There was no JVM to trace.")]);
        byId("diagnosis").className = jvm.state;
        fill(byId("diagnosis"), [
            element("h1", "", ...prose(jvm.health)),
            ...foldLater(jvm.problems.map(problem => problemCard(jvm, problem)), FIRST_PROBLEMS,
                "smaller problem"),
            ...(jvm.caveats || "").split("\n").map(line => element("p", "quiet", ...prose(line))),
            element("p", "alarm", report.lostEvents ?
                `${counted(report.lostEvents, "event")} lost: the figures leave them out.` : ""),
        ]);
    });
}

export function showJvms() {
    if (report.jvms.count < 2) return;
    const buttons = new Map(report.jvms.items.map(jvm => [jvm, button(jvm.name, "View it alone",
        () => narrow({ jvm: scope.jvm === jvm ? undefined : jvm, verdict: undefined }))]));
    /** @type {Column<Jvm>[]} */
    const columns = [
        { title: "JVM", cell: jvm => buttons.get(jvm) || "" },
        { title: "State", cell: jvm => jvm.state },
        numberColumn("Lost", jvm => jvm.duration ? jvm.lost / jvm.duration : undefined, percent),
        numberColumn("Longest", jvm => jvm.longest),
        { title: "First problem", cell: jvm => jvm.problems.length ? jvm.problems[0].kind : "" },
    ];
    byId("jvms").hidden = false;
    new Table(byId("jvms"), columns).setRows(report.jvms.items);
    followScope(() => buttons.forEach((each, jvm) =>
        each.setAttribute("aria-pressed", String(jvm === scope.jvm))));
}

/** @param {Finding} finding */
function episodeOf({ jvm, begin }) {
    if (begin === undefined) return undefined;
    /** @param {Episode} each */
    const distance = each => Math.max(0, each.begin - begin, begin - each.begin - each.length);
    return episodes.filter(each => each.jvm === jvm && distance(each) < NEARBY_NS)
        .sort((a, b) => distance(a) - distance(b))[0];
}

/** @param {Finding} finding */
function findingCard(finding) {
    const when = finding.begin === undefined ? "" : traceTime(finding.begin);
    return element("div", "finding",
        element("p", "", element("b", "", finding.kind), ...prose(finding.text), " ",
            element("span", "quiet",
                report.jvms.count > 1 && finding.jvm ? `${jvmName(finding.jvm)} ` : "",
                episodeLink(episodeOf(finding), when) || when)),
        element("p", "advice", ...prose(finding.advice || "")));
}

export function showFindings() {
    const cards = report.findings.items.map(findingCard);
    followScope(() => {
        const shown = cards.filter((_, i) => hasJvm(report.findings.items[i].jvm));
        byId("findings").hidden = !shown.length;
        fill(byId("findings").children[1], foldLater(shown, FIRST_FINDINGS, "more finding"));
    });
}
