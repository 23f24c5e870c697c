// The tables of percentiles: by phase, and by thread.
import { button, byId, element, fill } from "./dom.js";
import { histogramOfValues, wholePauses } from "./figures.js";
import { duration, grouped, instant, roughly } from "./format.js";
import { threadName } from "./rows.js";
import { episodesInScope, followScope, isWholeTrace, loneJvm, scope } from "./scope.js";
import { Table, numberColumn, textColumn } from "./table.js";
import { PHASE_MEANINGS } from "./timeline.js";
import { isFromLog, phaseNames, report } from "./trace.js";

/** Values below 2^9 ns share the first bar. */
const LOWEST_POWER = 9;

/** @type {Record<string, string>} */
const METRIC_MEANINGS = {
    arrive: "From the pause's begin until the thread stopped. One in native code stops " +
      "only if it returns, and holds nobody up.",
    resume: "From the thread's release until it was on a CPU.",
    stopped: "From the thread's stop until it ran again.",
    runqueue: "The scheduler's share of arrive and resume.",
};

/**
 * Bar heights are logarithmic, so that one outlier shows beside a million others.
 * @param {Histogram} histogram
 * @param {number} endPower
 */
function histogramBars(histogram, endPower) {
    const counts = new Array(endPower - LOWEST_POWER).fill(0);
    histogram.doublings.forEach((count, i) => {
        counts[Math.max(0, histogram.first + i - LOWEST_POWER)] += count;
    });
    const tallest = Math.log(Math.max(...counts, 2));
    return element("div", "histogram", ...counts.map((count, i) => {
        const bar = element("i", "");
        const from = 2 ** (LOWEST_POWER + i);
        if (!count) return bar;
        bar.style.setProperty("--height", `${15 + 85 * Math.log(count) / tallest}%`);
        bar.title = `${grouped(count)} from ${duration(i ? from : 0)} to ${duration(2 * from)}`;
        return bar;
    }));
}

/** @param {number} endPower */
function histogramScale(endPower) {
    const scale = element("div", "scale");
    const powers = endPower - LOWEST_POWER;
    for (let ns = 1000; Math.log2(ns) < endPower - powers / 10; ns *= powers > 20 ? 100 : 10) {
        const label = scale.appendChild(element("span", "", instant(ns, Infinity)));
        label.style.left = `${100 * (Math.log2(ns) - LOWEST_POWER) / powers}%`;
    }
    return scale;
}

/**
 * @template Row
 * @param {(row: Row) => Histogram | undefined} histogramOf
 * @param {(Histogram | undefined)[]} all They share one scale.
 * @returns {Column<Row>[]}
 */
function histogramColumns(histogramOf, all) {
    const endPower = all.reduce(
        (most, each) => Math.max(most, each ? each.first + each.doublings.length : 0), 21);
    /** @param {"count" | "p50" | "p90" | "p99" | "max" | "sum"} name */
    const figure = name => numberColumn(name, (/** @type {Row} */ row) => {
        const histogram = histogramOf(row);
        return histogram && histogram[name];
    }, name === "count" ? grouped : name.startsWith("p") ? roughly : duration);
    return [
        figure("count"), figure("p50"), figure("p90"), figure("p99"), figure("max"), figure("sum"),
        {
            title: "",
            style: "chart",
            heading: () => histogramScale(endPower),
            cell: row => {
                const histogram = histogramOf(row);
                return histogram ? histogramBars(histogram, endPower) : "";
            },
        },
    ];
}

/**
 * Those of several JVMs together would describe none of them.
 * @returns {Record<string, Histogram | undefined>}
 */
function histogramsInScope() {
    if (!loneJvm()) return {};
    if (isWholeTrace()) return report.histograms;
    const pauses = report.perPoint > 1 ? [] : wholePauses(episodesInScope());
    return {
        total: histogramOfValues(pauses.map(each => each.length)),
        delay: histogramOfValues(pauses.map(each => each.delay)),
        reach: histogramOfValues(pauses.map(each => each.reach)),
    };
}

export function showPercentiles() {
    /** @type {Record<string, Histogram | undefined>} */
    let histograms = {};
    /** @type {Column<string>[]} */
    const columns = [
        { title: "Phase", cell: name => name },
        ...histogramColumns(name => histograms[name], Object.values(report.histograms)),
    ];
    const table = new Table(byId("percentiles"), columns, (line, name) => {
        line.cells[0].title = PHASE_MEANINGS[name] || "";
    });
    followScope(() => {
        histograms = histogramsInScope();
        table.setRows(["total", "delay", ...phaseNames]
            .filter(name => histograms[name] && !(isFromLog && name === "delay")));
        byId("percentiles").hidden = !table.rows.length;
    });
}

export function showThreads() {
    const threads = report.threads.items.filter(thread => thread.tid || thread.name);
    const metrics = [...new Set(threads.flatMap(thread => Object.keys(thread.metrics)))];
    const filter = /** @type {HTMLInputElement} */ (byId("thread-filter"));
    let metric = metrics[0];
    /** @type {Column<Thread>[]} */
    const columns = [
        textColumn("Thread", threadName),
        numberColumn("TID", thread => thread.tid || undefined, String),
        {
            ...numberColumn("Delay", thread => thread.delay),
            hint: "Its time on critical paths, work apart",
        },
        ...histogramColumns((/** @type {Thread} */ thread) => thread.metrics[metric],
            threads.flatMap(thread => Object.values(thread.metrics))),
    ];
    if (report.jvms.count > 1) columns.splice(1, 0, numberColumn("PID", t => t.pid, String));
    const table = new Table(byId("threads"), columns);
    const buttons = metrics.map(name => button(name, METRIC_MEANINGS[name] || "", () => {
        metric = name;
        update();
    }));

    function update() {
        const wanted = filter.value.toLowerCase();
        buttons.forEach((b, i) => b.setAttribute("aria-pressed", String(metrics[i] === metric)));
        byId("metric-meaning").textContent = METRIC_MEANINGS[metric] || "";
        byId("threads").hidden = !threads.length || Boolean(scope.range);
        table.setRows(threads.filter(t => (!scope.jvm || scope.jvm.pid === t.pid) &&
            `${t.name} ${t.tid}`.toLowerCase().includes(wanted)));
    }

    fill(byId("metrics"), buttons);
    filter.addEventListener("input", update);
    followScope(update);
}
