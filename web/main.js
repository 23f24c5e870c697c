// Wires the parts together. The address says which safepoint is open.
import { showPercentiles, showThreads } from "./distributions.js";
import { button, byId, element, fill } from "./dom.js";
import { duration } from "./format.js";
import { Overview } from "./overview.js";
import { causeTag, lookOf } from "./palette.js";
import { linkLine, showDiagnosis, showFindings, showNotes } from "./summary.js";
import { showOperations, showRepeats, showSource } from "./summary.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { TimelineChart } from "./timeline.js";
import { Flag, beginTime, jvmName, linkTo, operationName, pauses } from "./trace.js";
import { isFromLog, pausesByNumber, report, severity, standsOut, worstOf } from "./trace.js";
import { explain } from "./verdict.js";

/** @param {Pause} pause */
function verdictCell({ detail, flags }) {
    if (flags & Flag.OPEN) return element("span", "alarm", "still open");
    if (flags & Flag.ABNORMAL && detail && detail.verdicts.length) return detail.verdicts[0].text;
    return flags & Flag.INCOMPLETE ? "seen only in part" : "";
}

function pauseColumns() {
    /** @type {Column<Pause>[]} */
    const columns = [
        numberColumn("Total", pause => pause.length),
        numberColumn("Reach", pause => pause.reach),
        numberColumn("Delay", pause => pause.delay),
        {
            title: "Began",
            ascending: true,
            key: pause => pause.flags & Flag.UNTIMED ? pause.number : pause.begin,
            cell: p => Object.assign(element("a", "", beginTime(p)), { href: linkTo(p) }),
        },
        textColumn("Operation", operationName, ""),
        {
            title: "Cause",
            key: pause => standsOut(pause) ? pause.kind : "",
            cell: pause => standsOut(pause) ? causeTag(pause.kind) : "",
        },
        { title: "Verdict", style: "prose", cell: verdictCell },
    ];
    if (report.jvms.count > 1)
        columns.splice(4, 0, { title: "JVM", key: p => p.jvm, cell: p => jvmName(p.jvm) });
    return columns.filter(column => !(isFromLog && column.title === "Delay"));
}

/** One that is still open; else the worst of the costliest verdict, unless another dwarfs it. */
function mostTelling() {
    const abnormal = pauses.filter(pause => pause.flags & Flag.ABNORMAL);
    const worst = (abnormal.length ? abnormal : pauses)
        .reduce((a, b) => severity(b) > severity(a) ? b : a);
    const typical = report.repeats.items.length ? worstOf(report.repeats.items[0]) : undefined;
    return pauses.find(pause => pause.flags & Flag.OPEN) ||
        (typical && 3 * severity(typical) > severity(worst) ? typical : worst);
}

class Explorer {
    constructor() {
        /** @type {Pause | undefined} */
        this.chosen = undefined;
        this.overview = new Overview(pauses);
        this.timeline = new TimelineChart();
        this.list = new Table(byId("slowest"), pauseColumns(), (line, pause) => {
            linkLine(line, pause);
            line.classList.toggle("chosen", pause === this.chosen);
        });
        this.list.sortedBy = this.list.columns[0];
        this.list.setRows(pauses);
        this.showCauses();
        this.listen();

        const first = mostTelling();
        byId("safepoint").hidden = false;
        if (first.flags & Flag.ABNORMAL)
            byId("diagnosis").style.borderLeftColor = lookOf(first.kind).colour;
        this.followAddress(first);
        addEventListener("hashchange", () => this.followAddress(first));
    }

    /** @param {Pause} otherwise */
    followAddress(otherwise) {
        const linked = pausesByNumber.get(Number(location.hash.replace("#safepoint=", "")));
        this.chosen = this.overview.chosen = linked || otherwise;
        explain(this.chosen);
        this.timeline.open(this.chosen);
        this.overview.viewport.redraw();
        this.list.render();
        if (linked) byId("safepoint").scrollIntoView({ block: "nearest" });
    }

    /** The legend, which also narrows the chart and the list to one cause. */
    showCauses() {
        const times = new Map(report.causeNames.map((name, i) => [name, report.delays[i]]));
        const abnormal = pauses.filter(standsOut);
        const kinds = [...new Set(abnormal.map(pause => pause.kind))];
        times.set("work", report.work);
        kinds.sort((a, b) => (times.get(b) || 0) - (times.get(a) || 0));
        const buttons = kinds.map((kind, i) => button(
            element("span", "", causeTag(kind), " ",
                element("span", "quiet", times.get(kind) ? duration(times.get(kind)) : "")),
            "Its time in all safepoints. Click to show only this cause", () => {
                const only = buttons[i].getAttribute("aria-pressed") !== "true";
                const shown = only ? abnormal.filter(pause => pause.kind === kind) : pauses;
                buttons.forEach((b, j) => b.setAttribute("aria-pressed", String(only && i === j)));
                this.overview.setPauses(shown);
                this.list.setRows(shown);
            }));
        fill(byId("causes"), buttons);
        if (abnormal.length < pauses.length)
            byId("causes").append(element("span", "ordinary", "ordinary"));
        if (abnormal.some(pause => pause.flags & Flag.HANDSHAKE))
            byId("causes").append(element("span", "handshake", "handshake"));
    }

    /** @param {number} by */
    step(by) {
        const next = this.list.rows[this.list.rows.findIndex(row => row === this.chosen) + by];
        if (next) location.hash = linkTo(next);
    }

    listen() {
        /** @type {MouseEvent | undefined} */
        let pointer;
        addEventListener("mousemove", event => { pointer = event; });
        addEventListener("keydown", event => {
            const key = event.key.toLowerCase();
            if (event.ctrlKey || event.metaKey || event.altKey) return;
            if (event.target instanceof HTMLInputElement) return;
            const hovered = pointer && pointer.target instanceof HTMLCanvasElement &&
                pointer.target.classList.contains("zoomable") ? pointer : undefined;
            const target = hovered ? hovered.target : event.target;
            const { viewport } = target === this.overview.canvas ? this.overview : this.timeline;
            if (key === "j" || key === "k") this.step(key === "j" ? 1 : -1);
            else if (viewport.press(key, hovered && hovered.clientX)) event.preventDefault();
        });
        byId("previous").addEventListener("click", () => this.step(-1));
        byId("next").addEventListener("click", () => this.step(1));
    }

    redraw() {
        this.overview.viewport.redraw();
        this.timeline.viewport.redraw();
    }
}

/** @param {() => void} redraw */
function followTheme(redraw) {
    const dark = matchMedia("(prefers-color-scheme: dark)");
    /** @param {boolean} [on] */
    const setDark = on => {
        document.documentElement.classList.toggle("dark", on);
        redraw();
    };
    dark.addEventListener("change", () => setDark(dark.matches));
    byId("theme").addEventListener("click", () => setDark());
    setDark(dark.matches);
}

showSource();
showDiagnosis();
showFindings();
showRepeats();
showPercentiles();
showOperations();
showThreads();
showNotes();
byId("overview").hidden = byId("slowest").hidden = !pauses.length;
const explorer = pauses.length ? new Explorer() : undefined;
followTheme(() => explorer && explorer.redraw());
