"""Counts the pauses in a GC log by other means than whystw's: whole lines, and paired brackets."""
import decimal
import re

UNIFIED = re.compile(r"GC\((\d+)\) (?:[yYO]: )?((?:Pause|Incremental GC|Full GC).*?) ([\d.,]+)ms$",
                     re.MULTILINE)
PARTS_OF_PAUSES = ("Pause Roots", "Pause Weak Roots", "Pause Re(tire|map)", "Pause Mark Try")
# Brackets that do not pair: arrays' classes in a histogram, and ranges of addresses.
UNPAIRED = re.compile(r"^ *\d+: +\d+ +\d+ .*|\[0x[^])\n]*\)", re.MULTILINE)
OPENING = re.compile(r"\[(Full GC|GC(?! concurrent| ref-proc| Worker))")


def nanoseconds(number, places):
    return int(decimal.Decimal(number.replace(",", ".")).scaleb(places))


def unified_pauses(text):
    pauses = []
    for number, title, time in UNIFIED.findall(text):
        if re.match("|".join(PARTS_OF_PAUSES), title):
            continue
        # Up to JDK 12, a full collection may be logged inside a young one.
        if pauses and title.startswith("Pause Young") and pauses[-1][0] == int(number) + 1:
            pauses.pop()
        pauses.append((int(number), nanoseconds(time, 6)))
    return [ns for _, ns in pauses]


def bracketed_pauses(text):
    text = UNPAIRED.sub("", text)
    pauses, depth, begin = [], 0, 0
    for bracket in re.finditer(r"\[|(?:([\d.,]+\d) secs)?\]", text):
        if bracket[0] == "[":
            opens = OPENING.match(text, bracket.start())
            # Only a remark holds another collection. Any other that is open was cut short.
            if opens and not re.search(r"Remark|YG occupancy", text[begin:bracket.start()]):
                depth = 0
            begin = begin if depth else bracket.start()
            depth += bool(depth or opens)
        elif depth:
            depth -= 1
            if not depth:
                pauses.append(nanoseconds(bracket[1], 9))
    return pauses


def count_pauses(path):
    """The length of each, in nanoseconds."""
    text = path.read_text(errors="replace")
    return unified_pauses(text) + bracketed_pauses(text)
