// The heap after each collection or concurrent cycle, under the chart and on its axis.
import { byId, freshContext, themeColour } from "./dom.js";
import { grouped } from "./format.js";
import { loneJvm } from "./scope.js";
import { episodes, isTimed, positionOf, report } from "./trace.js";

const HEAP_MARGIN = 8;
const cycles = isTimed ? report.cycles : [];
const collections = episodes.filter(each => each.heap >= 0)
    .map(each => ({ position: positionOf(each), heap: each.heap, jvm: each.jvm }))
    .concat(cycles.map(([end, heap, jvm]) => ({ position: end * 1000, heap, jvm })))
    .sort((a, b) => a.position - b.position);

/**
 * @param {(value: number) => number} xOf
 * @param {number} left Where the plot begins.
 */
export function drawHeap(xOf, left) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("heap-chart"));
    const jvm = loneJvm();
    const known = collections.filter(each => jvm && each.jvm === jvm.id);
    byId("heap").hidden = !known.length;
    if (!jvm || !known.length) return;
    const { clientWidth: width, clientHeight: height } = canvas;
    const context = freshContext(canvas, width, height);
    const top = known.reduce((most, each) => Math.max(most, each.heap), jvm.heapMaxMb || 1);
    /** @param {number} megabytes */
    const yOf = megabytes => height - HEAP_MARGIN - (height - 2 * HEAP_MARGIN) * megabytes / top;
    context.textAlign = "right";
    for (const megabytes of [0, top]) {
        context.fillStyle = themeColour("line");
        context.fillRect(left, Math.round(yOf(megabytes)), width, 1);
        context.fillStyle = themeColour("quiet");
        context.fillText(grouped(megabytes), left - 8, yOf(megabytes));
    }
    context.fillStyle = themeColour("link");
    for (const each of known) {
        const x = xOf(each.position);
        if (x >= left && x <= width) context.fillRect(x - 1.5, yOf(each.heap) - 1.5, 3, 3);
    }
    byId("heap-caption").textContent = "The heap after each collection, in MB: from " +
        `${grouped(known[0].heap)} to ${grouped(known[known.length - 1].heap)}` +
        (jvm.heapMaxMb ? ` of ${grouped(jvm.heapMaxMb)}` : "");
}
