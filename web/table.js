// A sortable table that shows its first rows, and more on request.
import { button, element, fill } from "./dom.js";
import { duration, grouped } from "./format.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/** @template Row */
export class Table {
    /**
     * @param {HTMLElement} parent
     * @param {Column<Row>[]} columns
     * @param {(line: HTMLTableRowElement, row: Row) => void} [decorate]
     * @param {() => void} [rendered]
     */
    constructor(parent, columns, decorate, rendered) {
        this.rendered = rendered;
        this.columns = columns;
        this.decorate = decorate;
        this.box = parent.appendChild(element("div", "table"));
        /** @type {Row[]} */
        this.rows = [];
        this.shown = FIRST_ROWS;
        /** @type {Column<Row> | undefined} */
        this.sortedBy = undefined;
        this.ascending = false;
    }

    /** @param {Row[]} rows */
    setRows(rows) {
        const key = this.sortedBy && this.sortedBy.key;
        const sign = this.ascending ? 1 : -1;
        this.rows = !key ? rows : [...rows].sort((a, b) => {
            const left = key(a), right = key(b);
            return left === right ? 0 : left > right ? sign : -sign;
        });
        this.render();
    }

    /** @param {Column<Row>} column */
    sortBy(column) {
        this.ascending = column === this.sortedBy ? !this.ascending : Boolean(column.ascending);
        this.sortedBy = column;
        this.setRows(this.rows);
    }

    /** @param {Column<Row>} column */
    heading(column) {
        const cell = element("th", column.style || "");
        if (column.heading) cell.append(column.heading());
        else if (!column.key) cell.append(column.title);
        else cell.append(button(column.title, column.hint || "", () => {
            this.sortBy(column);
            /** @type {HTMLElement} */ (this.box.querySelector("[aria-sort] button")).focus();
        }));
        if (column === this.sortedBy)
            cell.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
        return cell;
    }

    /** @param {Row} row */
    line(row) {
        const line = element("tr", "",
            ...this.columns.map(column => element("td", column.style || "", column.cell(row))));
        if (this.decorate) this.decorate(line, row);
        return line;
    }

    render() {
        const hidden = this.rows.length - this.shown;
        const head = element("tr", "", ...this.columns.map(column => this.heading(column)));
        const lines = this.rows.slice(0, this.shown).map(row => this.line(row));
        fill(this.box,
            [element("table", "", element("thead", "", head), element("tbody", "", ...lines))]);
        if (hidden > 0)
            this.box.append(button(`Show more (${grouped(hidden)} left)`, "", () => this.more()));
        if (this.rendered) this.rendered();
    }

    /** The focus goes on to the first of the new rows. */
    more() {
        const firstNew = this.shown;
        this.shown += MORE_ROWS;
        this.render();
        const line = /** @type {HTMLElement} */ (this.box.querySelectorAll("tbody tr")[firstNew]);
        line.tabIndex = -1;
        line.focus();
    }
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | undefined} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
export function numberColumn(title, value, format = duration) {
    /** @param {Row} row */
    const key = row => {
        const known = value(row);
        return known === undefined ? -1 : known;
    };
    return { title, style: "number", key, cell: row => key(row) < 0 ? "–" : format(key(row)) };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} value
 * @param {string} style
 * @returns {Column<Row>}
 */
export function textColumn(title, value, style = "label") {
    return { title, style, key: value, cell: value, ascending: true };
}
