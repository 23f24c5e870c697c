// The list of episodes, and the legend that narrows it and the chart to one verdict.
import { episodeLink } from "./diagnosis.js";
import { button, byId, element, fill, prose } from "./dom.js";
import { histogramOfValues, sumOf, wholePauses } from "./figures.js";
import { counted, duration, grouped, percent } from "./format.js";
import { causeTag } from "./palette.js";
import { episodesInScope, loneJvm, narrow, scope } from "./scope.js";
import { numberColumn, textColumn } from "./table.js";
import { Flag, beginTime, isFromLog, isTimed, jvmName, operationName } from "./trace.js";
import { report, seenKinds, severest, standsOut, traceTime } from "./trace.js";

/** @param {Episode} episode */
function verdictCell({ detail, flags }) {
    if (flags & Flag.OPEN)
        return element("span", "alarm", flags & Flag.DIED ? "the JVM died in it" : "still open");
    if (flags & Flag.ABNORMAL && detail && detail.verdicts.length)
        return element("span", "", ...prose(detail.verdicts[0].text));
    return flags & Flag.INCOMPLETE ? "seen only in part" : "";
}

export function episodeColumns() {
    /** @type {Column<Episode>[]} */
    const columns = [
        numberColumn("Total", episode => episode.length),
        { ...numberColumn("Reach", episode => episode.reach), style: "number wide" },
        { ...numberColumn("Delay", episode => episode.delay), style: "number wide" },
        {
            title: "Began",
            ascending: true,
            key: episode => episode.flags & Flag.UNTIMED ? episode.number : episode.begin,
            cell: episode => episodeLink(episode, beginTime(episode)),
        },
        textColumn("JVM", episode => jvmName(episode.jvm), "wide"),
        textColumn("Operation", operationName, "wide"),
        {
            title: "Cause",
            key: episode => standsOut(episode) ? episode.verdict : "",
            cell: episode => standsOut(episode) ? causeTag(episode.verdict) : "",
        },
        { title: "Verdict", style: "prose wide", cell: verdictCell },
    ];
    return columns.filter(({ title }) =>
        !(isFromLog && title === "Delay") && !(report.jvms.count < 2 && title === "JVM"));
}

/** Each button gives the figures of exactly the episodes that it selects. */
export function showLegend() {
    const all = episodesInScope();
    const marked = all.filter(standsOut);
    const verdicts = new Set([...marked.map(each => each.verdict), scope.verdict || ""]);
    verdicts.delete("");
    const entries = [...verdicts].map(verdict => {
        const own = marked.filter(each => each.verdict === verdict);
        return { verdict, count: own.length, ns: sumOf(own, each => each.length) };
    }).sort((a, b) => b.ns - a.ns);
    const focused = /** @type {HTMLElement} */ (document.activeElement).dataset.verdict;
    fill(byId("causes"), []);
    for (const { verdict, count, ns } of entries) {
        const choice = byId("causes").appendChild(button(
            element("span", "", causeTag(verdict), " ",
                element("span", "quiet", `${grouped(count)}×, ${duration(ns)}`)),
            "How many have this verdict, and their total time. Click to show only those",
            () => narrow({ verdict: scope.verdict === verdict ? undefined : verdict })));
        choice.dataset.verdict = verdict;
        choice.setAttribute("aria-pressed", String(scope.verdict === verdict));
        if (focused === verdict) choice.focus();
    }
    if (marked.length < all.length) byId("causes").append(element("span", "ordinary", "ordinary"));
    if (marked.some(each => !each.kind.stopsTheWorld))
        byId("causes").append(element("span", "overlapping", "the world did not stop"));
}

/** @param {Episode[]} shown */
function figuresOf(shown) {
    const { range } = scope;
    const lost = sumOf(shown, each => each.lost), worst = severest(shown);
    const span = range && isTimed && loneJvm() ? range.to - range.from : 0;
    const pauses = report.perPoint === 1 && loneJvm() &&
        histogramOfValues(wholePauses(shown).map(each => each.length));
    const about = report.perPoint > 1 ? "about " : "";
    return [
        ...seenKinds.map(kind => about +
            counted(sumOf(shown, each => each.kind === kind ? each.weight : 0), kind.name)),
        `lost ${about}${duration(lost)}${span > lost ? ` (${percent(lost / span)})` : ""}`,
        worst && `longest ${duration(worst.length)}`,
        pauses && `median pause ${duration(pauses.p50)}`,
    ].filter(figure => figure).join(", ");
}

/** @param {Episode[]} shown */
export function showFilter(shown) {
    const { jvm, range, verdict } = scope;
    const parts = [
        jvm && jvm.name,
        range && (isTimed ? `${traceTime(range.from)} to ${traceTime(range.to)}` :
            `no. ${Math.ceil(range.from)} to ${Math.floor(range.to)}`),
        verdict && `the verdict ${verdict}`,
    ].filter(part => part);
    fill(byId("filter"), parts.length ?
        [element("b", "", `Showing only ${parts.join(", ")}: `), `${figuresOf(shown)}.`] : []);
}
