// What the trace adds up to: repeats, operations, and notes on what is left out.
import { episodeLink } from "./diagnosis.js";
import { byId, element, fill, prose } from "./dom.js";
import { operationsOf, wholePauses } from "./figures.js";
import { counted, grouped } from "./format.js";
import { causeTag } from "./palette.js";
import { episodesInScope, followScope, hasJvm, isWholeTrace, scope } from "./scope.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { allKindsName, isFromLog, referredTo, report, verdictKinds } from "./trace.js";

/**
 * A click anywhere in the line follows its link.
 * @param {HTMLTableRowElement} line
 */
export function linkLine(line) {
    const link = line.querySelector("a");
    if (!link) return;
    line.classList.add("link");
    line.addEventListener("click", event => event.target === link || link.click());
}

export function showRepeats() {
    /** @type {Column<Repeat>[]} */
    const columns = [
        { title: "Cause", cell: repeat => causeTag(verdictKinds[repeat.verdict.kind]) },
        textColumn("Subject", repeat => repeat.verdict.subject || ""),
        numberColumn("Times", repeat => repeat.count, grouped),
        numberColumn("Time", repeat => repeat.ns),
        {
            title: "At its worst",
            style: "prose",
            cell: ({ verdict, jvm, worst }) => element("span", "", ...prose(verdict.text), " ",
                episodeLink(referredTo(jvm, worst), "Show")),
        },
    ];
    const table = new Table(byId("repeats"), columns, linkLine);
    followScope(() => {
        // They are sums over the whole trace.
        const repeats = scope.range ? [] : report.repeats.items.filter(each => hasJvm(each.jvm));
        byId("repeats").hidden = !repeats.length;
        table.setRows(repeats);
    });
}

export function showOperations() {
    /** @type {Column<Operation>[]} */
    const columns = [
        textColumn("Operation", operation => operation.name || "not named"),
        numberColumn("Pauses", operation => operation.count, grouped),
        numberColumn("Total", operation => operation.total),
        numberColumn("Longest", operation => operation.max),
    ];
    if (!isFromLog) columns.push(numberColumn("Delay", operation => operation.delay));
    const table = new Table(byId("operations"), columns);
    followScope(() => {
        const operations = isWholeTrace() ? report.operations.items :
            report.perPoint > 1 ? [] : operationsOf(wholePauses(episodesInScope()));
        byId("operations").hidden = !operations.some(operation => operation.name);
        table.setRows(operations);
    });
}

function omissions() {
    const notes = report.kinds.filter(kind => kind.incomplete)
        .map(kind => `The sums leave out ${counted(kind.incomplete, kind.name)} seen in part.`);
    if (report.damagedLines)
        notes.push(`${counted(report.damagedLines, "damaged line")} of the log could not be read.`);
    if (report.details.length < report.seen)
        notes.push(`${grouped(report.details.length)} of ${grouped(report.seen)} ` +
            `${allKindsName} keep their verdict: the slowest of each cause.`);
    if (report.perPoint > 1)
        notes.push(`The chart and the list hold the worst of every ${grouped(report.perPoint)} ` +
            "in a row. The percentiles and sums of the whole trace count all.");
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
        .map(limit => `${jvm.name}: ${limit}`));
    const notes = [...omissions(), ...report.notes.items, ...limits];
    byId("notes").hidden = !notes.length;
    fill(byId("notes").children[1], notes.map(note => element("li", "", note)));
}
