// What the whole trace adds up to: the diagnosis, findings, repeats, operations and notes.
import { byId, element, fill } from "./dom.js";
import { calendarDay, clockTime, counted, duration, grouped } from "./format.js";
import { causeTag } from "./palette.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { isFromLog, jvmName, linkTo, report, traceTime, verdictKinds, worstOf } from "./trace.js";

const FIRST_FINDINGS = 3;

export function showSource() {
    const { jvms, startMs } = report;
    const [jvm] = jvms.items;
    const name = jvms.count === 1 ? jvmName(jvm.id) : counted(jvms.count, "JVM");
    document.title = `${name} · whystw`;
    byId("source").textContent = [
        name,
        jvms.count === 1 && jvm.version && `JDK ${jvm.version}`,
        startMs !== undefined && `${calendarDay(startMs)} ${clockTime(startMs, false)} UTC`,
        isFromLog && "from its log alone",
    ].filter(part => part).join(" · ");
    byId("version").textContent = `whystw ${report.version}`;
}

export function showDiagnosis() {
    const [first, ...rest] = report.diagnosis.replace(/(\d) ([num]?s)\b/g, "$1\u00a0$2")
        .split("\n").filter(line => line.trim());
    const { total, delay } = report.histograms;
    const figures = [];
    fill(byId("sentences"),
        [element("h1", "", first || ""), ...rest.map(line => element("p", "", line))]);
    if (report.lostEvents) byId("sentences").append(element("p", "alarm",
        `${counted(report.lostEvents, "event")} lost: the figures leave out what they touch.`));
    if (total) {
        const share = report.duration && report.jvms.count === 1 ?
            ` (${Number((100 * total.sum / report.duration).toPrecision(2))}%)` : "";
        figures.push(["In safepoints", duration(total.sum) + share]);
        if (delay && !isFromLog) figures.push(["Delay", duration(delay.sum)]);
        figures.push(["Median", duration(total.p50)], ["99th percentile", duration(total.p99)]);
    }
    fill(byId("figures"), figures.map(([name, value]) =>
        element("div", "", element("dt", "", name), element("dd", "", value))));
}

/** @param {Finding} finding */
function findingCard(finding) {
    const where = [
        report.jvms.count > 1 && finding.jvm ? jvmName(finding.jvm) : "",
        finding.begin === undefined ? "" : traceTime(finding.begin),
    ];
    return element("div", "finding",
        element("p", "", element("b", "", finding.kind), `${finding.text} `,
            element("span", "quiet", where.join(" "))),
        element("p", "advice", finding.advice || ""));
}

export function showFindings() {
    const cards = report.findings.items.map(findingCard);
    const later = cards.splice(FIRST_FINDINGS);
    byId("findings").hidden = !cards.length;
    fill(byId("findings"), cards);
    if (later.length) byId("findings").append(element("details", "finding",
        element("summary", "", counted(later.length, "more finding")), ...later));
}

/**
 * @param {HTMLTableRowElement} line
 * @param {Pause} pause
 */
export function linkLine(line, pause) {
    line.classList.add("link");
    line.addEventListener("click", () => {
        location.hash = linkTo(pause);
        byId("safepoint").scrollIntoView({ block: "nearest" });
    });
}

export function showRepeats() {
    /** @type {Column<Repeat>[]} */
    const columns = [
        { title: "Cause", cell: repeat => causeTag(verdictKinds[repeat.verdict.kind]) },
        textColumn("Subject", repeat => repeat.verdict.subject || ""),
        numberColumn("Safepoints", repeat => repeat.count, grouped),
        numberColumn("Time", repeat => repeat.ns),
        { title: "At its worst", style: "prose", cell: repeat => repeat.verdict.text },
    ];
    byId("repeats").hidden = !report.repeats.items.length;
    new Table(byId("repeats"), columns, (line, repeat) => {
        const worst = worstOf(repeat);
        if (worst) linkLine(line, worst);
    }).setRows(report.repeats.items);
}

export function showOperations() {
    /** @type {Column<Operation>[]} */
    const columns = [
        textColumn("Operation", operation => operation.name || "not named"),
        numberColumn("Safepoints", operation => operation.count, grouped),
        numberColumn("Total", operation => operation.total),
        numberColumn("Longest", operation => operation.max),
    ];
    if (!isFromLog) columns.push(numberColumn("Delay", operation => operation.delay));
    byId("operations").hidden = !report.operations.items.some(operation => operation.name);
    new Table(byId("operations"), columns).setRows(report.operations.items);
}

function omissions() {
    const notes = [];
    if (report.incomplete)
        notes.push(`The sums leave out ${counted(report.incomplete, "safepoint")} seen in part.`);
    if (report.damagedLines)
        notes.push(`${counted(report.damagedLines, "damaged line")} of the log could not be read.`);
    if (report.details.length < report.seen)
        notes.push(`${grouped(report.details.length)} of ${grouped(report.seen)} safepoints and ` +
            "handshakes keep their verdict and timeline: the slowest of each cause.");
    if (report.perPoint > 1)
        notes.push(`The chart and the list hold the worst of every ${grouped(report.perPoint)} ` +
            "in a row. The percentiles and sums count all.");
    for (const name of /** @type {const} */ (
        ["jvms", "threads", "operations", "repeats", "findings", "notes"])) {
        const { count, items } = report[name];
        if (items.length < count)
            notes.push(`Only the first ${grouped(items.length)} of ${grouped(count)} ${name}.`);
    }
    return notes;
}

export function showNotes() {
    const limits = report.jvms.items.flatMap(jvm => jvm.limits
        .filter(limit => !report.notes.items.some(note => note.includes(limit)))
        .map(limit => `${jvmName(jvm.id)}: ${limit}`));
    const notes = [...omissions(), ...report.notes.items, ...limits];
    byId("notes").hidden = !notes.length;
    fill(byId("notes").children[1], notes.map(note => element("li", "", note)));
}
