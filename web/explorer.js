// Ties the chart, the list and the open episode together. The address says which is open.
import { byId } from "./dom.js";
import { grouped } from "./format.js";
import { episodeColumns, showFilter, showLegend } from "./list.js";
import { Overview } from "./overview.js";
import { LINK_PREFIX } from "./released.js";
import { episodesInScope, followScope, hasJvm, hasVerdict, loneJvm, narrow } from "./scope.js";
import { linkLine } from "./summary.js";
import { Table } from "./table.js";
import { TimelineChart } from "./timeline.js";
import { Flag, allKindsName, episodes, episodesByNumber, linkTo, referredTo } from "./trace.js";
import { report, severest } from "./trace.js";
import { explain } from "./verdict.js";

/**
 * One that is still open; else the worst case of the first problem; else the worst.
 * @param {Episode[]} among
 */
function mostTelling(among) {
    const jvm = loneJvm() || report.jvms.items[0];
    const first = jvm && jvm.problems.length ? referredTo(jvm.id, jvm.problems[0].worst) : null;
    return among.find(each => each.flags & Flag.OPEN) || among.find(each => each === first) ||
        severest(among.filter(each => each.flags & Flag.ABNORMAL)) || severest(among);
}

export class Explorer {
    constructor() {
        /** @type {Episode | undefined} */
        this.chosen = undefined;
        this.overview = new Overview(episodes);
        this.timeline = new TimelineChart();
        this.list = new Table(byId("slowest"), episodeColumns(), (line, episode) => {
            linkLine(line);
            line.classList.toggle("chosen", episode === this.chosen);
        }, () => this.showPlace());
        this.list.sortedBy = this.list.columns[0];
        for (const heading of document.querySelectorAll(".all-kinds"))
            heading.textContent = allKindsName;
        this.listen();
        followScope(() => this.showScope());
        if (location.hash) {
            this.followAddress();
            byId("episode").scrollIntoView({ block: "nearest" });
        }
        addEventListener("hashchange", () => this.followAddress());
    }

    showScope() {
        const shown = episodesInScope().filter(hasVerdict);
        this.overview.setEpisodes(episodes.filter(each => hasJvm(each.jvm) && hasVerdict(each)));
        this.list.setRows(shown);
        showLegend();
        showFilter(shown);
        if (this.chosen && shown.includes(this.chosen)) return;
        const next = mostTelling(shown);
        if (this.chosen && next) history.replaceState(null, "", linkTo(next));
        this.open(next);
    }

    followAddress() {
        const asked = location.hash.replace(LINK_PREFIX, "");
        const linked = episodesByNumber.get(Number(asked));
        if (linked && !this.list.rows.includes(linked)) {
            this.chosen = linked;
            this.showAll();
        }
        this.open(linked || mostTelling(this.list.rows));
        if (asked && !linked) byId("notice").textContent =
            `This report has no episode ${asked}. Here is its most telling one instead.`;
    }

    /** @param {Episode | undefined} episode */
    open(episode) {
        this.chosen = this.overview.chosen = episode;
        byId("episode").hidden = !episode;
        byId("tooltip").hidden = true;
        byId("notice").textContent = "";
        if (episode) {
            explain(episode);
            this.timeline.open(episode);
        }
        this.overview.viewport.redraw();
        this.list.render();
    }

    showPlace() {
        const { rows } = this.list;
        const at = rows.findIndex(row => row === this.chosen);
        byId("place").textContent = `${grouped(at + 1)} of ${grouped(rows.length)}`;
        byId("previous").setAttribute("aria-disabled", String(at <= 0));
        byId("next").setAttribute("aria-disabled", String(at + 1 >= rows.length));
    }

    showAll() {
        this.overview.viewport.press("0", undefined);
        narrow({ jvm: undefined, range: undefined, verdict: undefined });
    }

    /** @param {number} by */
    step(by) {
        const next = this.list.rows[this.list.rows.findIndex(row => row === this.chosen) + by];
        if (next) location.hash = linkTo(next);
    }

    copyLink() {
        if (!this.chosen) return;
        history.replaceState(null, "", linkTo(this.chosen));
        /** @param {string} text */
        const say = text => { byId("notice").textContent = text; };
        Promise.resolve().then(() => navigator.clipboard.writeText(location.href)).then(
            () => say("The link is copied."), () => say(`The link is ${location.href}`));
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
        byId("permalink").addEventListener("click", () => this.copyLink());
        byId("overview-zoom").children[2].addEventListener("click", () => this.showAll());
    }

    redraw() {
        this.overview.viewport.redraw();
        this.timeline.viewport.redraw();
    }
}
