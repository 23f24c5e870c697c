// Shows each part of the page, and keeps its theme.
import { showDiagnosis, showFindings, showJvms, showSource } from "./diagnosis.js";
import { showPercentiles, showThreads } from "./distributions.js";
import { byId } from "./dom.js";
import { Explorer } from "./explorer.js";
import { showNotes, showOperations, showRepeats } from "./summary.js";
import { episodes } from "./trace.js";

const THEME_KEY = "whystw-theme";

/** @param {() => void} redraw */
function followTheme(redraw) {
    const system = matchMedia("(prefers-color-scheme: dark)");
    const { classList } = document.documentElement;
    /** @type {Pick<Storage, "getItem" | "setItem">} */
    let store = { getItem: () => null, setItem: () => undefined };
    try {
        store = localStorage;
    } catch (refusal) {
        // A sandboxed page may store nothing: there the choice lasts until a reload.
    }
    const apply = () => {
        const chosen = store.getItem(THEME_KEY);
        classList.toggle("dark", chosen ? chosen === "dark" : system.matches);
        redraw();
    };
    system.addEventListener("change", apply);
    byId("theme").addEventListener("click", () => {
        store.setItem(THEME_KEY, classList.toggle("dark") ? "dark" : "light");
        redraw();
    });
    apply();
}

showSource();
showDiagnosis();
showJvms();
showFindings();
showRepeats();
showPercentiles();
showOperations();
showThreads();
showNotes();
byId("overview").hidden = byId("slowest").hidden = !episodes.length;
const explorer = episodes.length ? new Explorer() : undefined;
followTheme(() => explorer && explorer.redraw());
