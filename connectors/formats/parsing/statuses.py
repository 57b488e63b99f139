"""Columns that say whether a row or a value is sound, as EBAS flags."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ... import catalogue
from ...data import flags as ebas
from ...data.instrument_status import MALFUNCTION
from ...data.observations import Bools
from ..reading import listing
from .flagging import INVALIDATED, listed_codes
from .quantities.columns import split_unit
from .quantities.units import is_concentration, is_unit
from .sheets.numbers import NUMBER
from .sheets.raw_table import RawTable, key

_WORD = "(?:status|flags?|qc|qa|quality|valid|validity|validation|qualifiers?|alarms?)"
_OF_ROW = (
    "(?:data|instrument|inst|device|sensor|analy[sz]er|sample|record|row|system|measurement|value"
    rf"|error|overall|is|num)?{_WORD}+(?:code|name|indicator|units?)?\d*|sampletype|majorstate"
    "|(?:is)?(?:invalid|outlier)|error(?:s|code)?|globalerror|provisionalorratified|qf"
    "|estado|stato|statut|validit|validado|datenqualita?t"
)
# Beside a variable's name, these title a status if its cells are letters.
_BRIEF = "(?:[fqv]|(?:null ?)?code)"
_OF_COLUMN = re.compile(
    rf"(.+?)(?:(?:[ _.-]data)?(?:[ _.-]*{_WORD})+(?:[ _.-]*(?:code|level|id))?|[ _.-]{_BRIEF})"
    rf"|(?:(?:{_WORD}[ _.-]*)+|{_BRIEF})[ _.-](.+)"
)
# A title that has one of these as a word of its own is a status, whatever else it says.
_CHECKED = re.compile(r"(?i)(?<![a-z])(qa)?qc(?![a-z])").search
_MAY_JUDGE = re.compile(rf"(?i)(?<![a-z])(?<!air.){_WORD}(?![a-z])").search
_RULES_ROW_OUT = (
    "(?:is)?(?:invalid|outlier|flagged|excluded?|rejected|discard|suspect|bad|downgraded"
    "|cal|calibrati(?:on|ng)|zero|span|maintenance)(?:valve|flag|mode)?"
    "|(?:global|general|system|instrument|device|sensor|flow|laser|pump|fan)(?:error|fault|alarm)"
)
# These may stand between a value and its status.
_DESCRIBES = re.compile(
    r"(?i)unit.*|((.+[ _.-])?(st?d(ev|dev)?|err(or)?|unc(ert\w*)?|nbpoints|[lm]od|mdl)"
    r"|n|count|min|max)([ _.]?\d+| ?[(\[].*)?"
).fullmatch
_RULES_ROW_IN = "(?:is|data)?(?:ok|good|usable|keep|gu?e?ltig|valide|v[a]?lido|validated)"
_FILLED = r"(?:imput|interpolat|(?:gap|in)[ _-]?fill)(?:ed|ion|ation|ing)?|(?<![a-z])filled"
_SAYS_FILLED = re.compile(
    rf"(?i)(.*?)[ _.-]*(?:(?:is|was)[ _.]?)?(?:{_FILLED}|fill(?=.?(?:flag|method|type)))"
    r"(?:[ _.-]*(?:flag|method|type|mask))?[ _.-]*(.*)"
).fullmatch
_MEASURED = re.compile("observed|measured|original|raw|actual|real|not .*").fullmatch
_CODE = re.compile(r"(?<![\w.])(-?\d+) *(?:[=:]|- |(?:for|is|means|indicates) ) *(?=[A-Za-z])")
_RULES_OUT = re.compile(
    r"(?i)\b(invalid|bad|poor|suspect|questionable|unreliable|(do )?not (use|valid|good)|missing"
    r"|cal(ibrati\w+)?\b|zero|span\b|blank|maintenance|malfunction|fail|error|contaminat)"
).search
_DENIED = re.compile(r"(?i)^(good|valid|ok|normal)\b.*|\b(no|without|free of) [^,;]*")
_GOOD = re.compile(r"(?i)(data )?(good|valid(ated)?|ok|normal|ambient|no (error|flag))\b").match
_SOUND = re.compile(
    "0+|-|nan?|n/a|none|null|ok|okay|good|normal|valid|validated|verified|ratified|provisional"
    "|provisorisch|bereinigt|validiert"
    "|vorläufig|final|active|pass(ed)?|no ?(errors?|alarms?)|ambient|sample|sampling|air|routine|v"
).fullmatch
_FAULTY = re.compile(
    "invalid|bad|error|fault|fail(ed|ure)?|missing|suspect|void|rejected|cal|calibration|zero|span"
    "|maintenance|warm.?up|(field |lab )?blank|down|inactive|" + _FILLED
).fullmatch
_FAULT = re.compile("invalid|error|fault|fail(ed|ure)?|alarm|calibration|maintenance").fullmatch
_LABEL = (
    "(?:sample|filter)(?:id|name|code|no)?|(?:filter)?type|comments?|remarks?|notes?|valve|inlet"
    "|.*(?:mode|state)|(?:data|value|record)?(?:source|origin|method|type)"
)
_NOT_AIR = (
    r"^((field|lab|travel|trip|filter)[ _-]?)?blank[ _#-]*\d*$"
    r"|^(invalid|void|discard|reject)(ed)?\b|(?<!no )malfunction|do not use|\bno sample\b"
    r"|\d[ _-]*blank$|^(blanco?|bianco|branco|blk|blind(probe|wert))[ _#-]*\d*$"
    "|^(zero|span|calibrati(on|ng)|maintenance|warm.?up|hepa)([ _-]?(check|air|filter))?$"
    rf"|^([a-z]+[ _-])?(?<!not.)(?<!no.)(?<!non.)({_FILLED})([ _:(-].*)?$"
)
_YES = re.compile(r"true|t|yes|y|ja|oui|s[ií]|[1-3]").fullmatch
_NO = re.compile(r"false|f|no|n|nein|non|0|-\d+").fullmatch
_RATIFICATION = ("r", "p", "p*")
_UK_AIR = (*_RATIFICATION, "v", "n", "s")
_ICOS = {"o": 0, "u": 0, "r": 0, "n": INVALIDATED, "k": INVALIDATED, "h": INVALIDATED}


@dataclass(frozen=True)
class Status:
    """A format's rule for the columns whose titles match. An empty cell is sound."""

    title: str
    sound: str = "0+"
    """The cells that leave a row valid, in lower case."""
    bits: int = 0
    """Or else, the bits of a number that rule a row out."""
    code: int = MALFUNCTION

    def flag(self, cell: str) -> int:
        if self.bits and cell.isdecimal():
            return self.code if int(cell) & self.bits else 0
        return 0 if re.fullmatch(self.sound, cell) else self.code


@dataclass(frozen=True)
class Verdict:
    column: int
    owner: int | None
    """The column of values that it judges. None stands for the whole row."""
    codes: Mapping[int, Bools]


def legend(text: str) -> dict[str, int]:
    """The flags of the codes that a text explains.

    >>> legend("0 = good; 1 = calibration")
    {'0': 0, '1': 456}
    """
    parts = _CODE.split(text)
    meanings = zip(parts[1::2], parts[2::2], strict=True)
    return {code: INVALIDATED * bool(_RULES_OUT(_DENIED.sub("", its))) for code, its in meanings}


def plain_legend(text: str) -> dict[str, int]:
    """The same if each meaning is plainly good or bad. A guess would let unsound rows pass."""
    codes, meanings = legend(text), _CODE.split(text)[2::2]
    known = (flag or _GOOD(its) for flag, its in zip(codes.values(), meanings, strict=False))
    return codes if len(meanings) == len(codes) > 1 and all(known) else {}


def find_verdicts(
    table: RawTable,
    rules: Sequence[Status],
    given: Mapping[str, str],
    guess: bool = True,
    defined: Mapping[int, Mapping[str, int]] | None = None,
) -> list[Verdict]:
    """By the format's rules, and with `guess` from each other column that is titled as a status.

    `defined` has the flag of each code that the file itself explains, by column.
    """
    defined = defined or {}
    mapped = table.titled(given, "status") + [n for n in defined if any(defined[n].values())]
    ruled = {column: rule for rule in reversed(rules) for column in table.find_all(rule.title)}
    verdicts = [
        Verdict(column, None, _codes(table, column, rule.flag))
        for column, rule in ruled.items()
        if table.titles[column].lower() not in given
    ]

    def free(pattern: str) -> list[int]:
        found = table.find_all(pattern) if guess else []
        return [n for n in found if n not in ruled and table.titles[n].lower() not in given]

    filled = [v for n in free(".*(?:imput|interpolat|fill).*") if (v := _filled_in(table, n))]
    verdicts += filled
    titled = [n for n in free(f".*{_WORD}.*|{_OF_ROW}") if all(n != v.column for v in filled)]
    mapped += [n for n in titled if plain_legend(table.titles[n])]
    mapped += [n for n in free(f"{_RULES_ROW_OUT}|{_RULES_ROW_IN}") if _is_yes_or_no(table, n)]
    titled += [n for n in free(f"{_BRIEF}.+|.+{_BRIEF}") if n not in titled and _lettered(table, n)]
    owners = _owners(table, titled, mapped)
    for column, owner in owners.items():
        explained = defined.get(column) or plain_legend(table.titles[column])
        if (codes := _guessed_codes(table, column, explained)) is not None:
            verdicts.append(Verdict(column, owner, codes))
    _name_idle(table, [n for n in titled if n not in owners and n not in defined])
    for column in table.find_all(_LABEL) if guess else ():
        blanks = table.peek(column).matches(_NOT_AIR)
        if blanks.any() and table.titles[column].lower() not in given:
            table.source.note(
                f"rows whose {table.titles[column]} says blank, imputed or the like are invalid"
            )
            verdicts.append(Verdict(column, None, {INVALIDATED: blanks}))
    return verdicts


def _filled_in(table: RawTable, column: int) -> Verdict | None:
    """Values that a program has made up for a gap are no measurements."""
    title = table.titles[column]
    if not (match := _SAYS_FILLED(_spaced(title))):
        return None
    spelt, which = table.distinct(column)
    cells = [_plain(cell) for cell in spelt]
    named = match[1] or match[2]
    # Other numbers than marks are a filled series, or a count.
    marks = "[01]" if named else r"-?\d"
    if any(re.fullmatch(NUMBER, cell) and not re.fullmatch(marks, cell) for cell in cells):
        return None
    owner = _column_finder(table)(named, True)
    if named and owner is None and not _is_yes_or_no(table, column):
        return None
    unmarked = (c != "-1" and (not c or _NO(c) or _SOUND(c) or _MEASURED(c)) for c in cells)
    sound = np.array([bool(no) != (named.lower() == "not") for no in unmarked], bool)
    table.source.note(f"values that {title} marks as filled in are invalid")
    return Verdict(column, owner, {} if sound.all() else {INVALIDATED: ~sound[which]})


def _lettered(table: RawTable, column: int) -> bool:
    match = _OF_COLUMN.fullmatch(table.titles[column].lower())
    if not match or not catalogue.recognise(match[1] or match[2]):
        return False
    return bool(table.peek(column).matches(r"^(?!nan?$|null$|inf$)[a-z]{1,3}\d?$").any())


def _is_yes_or_no(table: RawTable, column: int) -> bool:
    cells = {_plain(cell) for cell in table.distinct(column)[0]} - {""}
    # A span of 1 throughout is a gain, and a calibration that is always true has been applied.
    if re.match("cal|zero|span", table.keys[column]) and not any(map(_NO, cells)):
        return False
    return all((_YES(cell) or _NO(cell)) and cell not in ("2", "3") for cell in cells)


def _name_idle(table: RawTable, columns: list[int]) -> None:
    """A status of something else, such as a pump or the weather, may or may not spoil a row."""
    titles = {n: table.titles[n] for n in columns if _MAY_JUDGE(_spaced(table.titles[n]))}
    for column, title in titles.items():
        if faults := [cell for cell in table.distinct(column)[0] if _FAULT(_plain(cell))]:
            raise ValueError(
                f"the column {title} says {faults[0]!r}: if that spoils a row, set columns = "
                f'{{ "{title}" = "status" }} in the config, and else map it to ""'
            )
    # Columns of text are named when they are left out.
    if coded := [title for n, title in titles.items() if _plain(table.cell(0, n)).isdecimal()]:
        named = listing(coded)
        table.source.note(f"no row is judged by {named}, unless `columns` maps it to `status`")


def _spaced(title: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", title)


def _column_finder(table: RawTable) -> Callable[[str, bool], int | None]:
    """Finds the column that a status names: by its title, or if allowed in any other spelling."""

    def meaning(name: str) -> str:
        return (catalogue.recognise(name) or key(name) or name).lower()

    names = [split_unit(title)[0].lower() for title in table.titles]
    places = {name: n for n, name in enumerate(names)}
    places |= {title.lower(): n for n, title in enumerate(table.titles)}
    spelt = {meaning(name): n for n, name in reversed(list(enumerate(names)))}

    def find(name: str, respelt: bool) -> int | None:
        name = name.lower()
        other = spelt.get(meaning(name)) if respelt else None
        return places.get(name, places.get(f"{name}_value", other)) if name else None

    return find


def _owners(table: RawTable, titled: list[int], mapped: list[int]) -> dict[int, int | None]:
    """A status belongs to the column that it names, or to the one before if each has its own."""
    if not titled and not mapped:
        return {}
    find = _column_finder(table)
    owners: dict[int, int | None] = dict.fromkeys(mapped)
    bare = {n: key(split_unit(table.titles[n])[0]).rstrip("0123456789") for n in titled}
    bare = {n: word for n, word in bare.items() if re.fullmatch(_OF_ROW, word)}
    for column in (*titled, *mapped):
        match = _OF_COLUMN.fullmatch(table.titles[column].lower())
        # Beside `PM2.5 (µg/m³)`, `PM25_flag` judges it. `NH4_status` may as well describe the air.
        owner = find(match[1] or match[2], "status" not in table.keys[column]) if match else None
        if owner not in (None, *bare):
            owners[column] = owner
        elif column in bare:
            repeated = list(bare.values()).count(bare[column]) > 1
            before = (n for n in range(column - 1, -1, -1) if not _DESCRIBES(table.titles[n]))
            owner = next(before, None)
            owners[column] = owner if repeated and owner not in bare else None
        elif _CHECKED(_spaced(table.titles[column])):
            owners[column] = None
    return owners


def _guessed_codes(
    table: RawTable, column: int, defined: Mapping[str, int]
) -> Mapping[int, Bools] | None:
    """None for a column that turns out to hold measurements."""
    title = table.keys[column]
    cells = {_plain(cell) for cell in table.distinct(column)[0]} - {""}
    numbers = [re.fullmatch(r"\d{1,3}([ ,;|]+\d{1,3})*", cell) for cell in cells]
    listed = title.endswith("flags") and cells != {"1"} and cells != {"0", "1"}
    if listed and all(numbers) and not cells & defined.keys() and not table.source.options.flags:
        return listed_codes(table, column)
    # A lone `Error` of numbers is an uncertainty.
    uncertain = title == "error" and all(re.fullmatch(f"{NUMBER}|nan?", cell) for cell in cells)
    if uncertain or sum(bool(re.fullmatch(r"-?[1-9]\d*\.\d+", cell)) for cell in cells) > 10:
        return None
    icos = "flag" in title and cells <= _ICOS.keys() and bool(cells & {"o", "u", "k"})
    usual = _ICOS.get if icos else partial(_known_flag, title)
    return _codes(table, column, lambda cell: defined.get(cell, usual(cell)))


def _known_flag(title: str, cell: str) -> int | None:
    """What a code means in any network's or logger's files, or None."""
    against = re.fullmatch(f"{_RULES_ROW_OUT}|.*(?:invalid|outlier)", title)
    asks = against or re.fullmatch(f"{_RULES_ROW_IN}|.*valid(?:ity)?", title)
    if asks and (_YES(cell) or _NO(cell)):
        return 0 if bool(_YES(cell)) != bool(against) else INVALIDATED
    # UK-AIR writes the unit after its letter: N is not yet verified, and S is suspect.
    letter, _, unit = cell.partition(" ")
    if is_concentration(cell) or is_concentration(unit) or (letter in _UK_AIR and is_unit(unit)):
        return INVALIDATED if letter == "s" else 0
    if _SOUND(cell) or cell in ("observed", "measured"):
        return 0
    if cell in _RATIFICATION and re.search("status|ratified", title):
        return 0
    if "flag" in title and re.fullmatch(r"\d{3}", cell) and int(cell) in ebas.KNOWN:
        return int(cell)
    return INVALIDATED if _FAULTY(cell) else None


def _codes(table: RawTable, column: int, flag: Callable[[str], int | None]) -> dict[int, Bools]:
    chosen = {
        _plain(cell): {"valid": 0, "invalid": INVALIDATED}.get(str(meaning), meaning)
        for cell, meaning in table.source.options.flags.items()
    }
    spelt, which = table.distinct(column)
    cells = [_plain(cell) for cell in spelt]
    codes = [chosen[cell] if cell in chosen else flag(cell) if cell else 0 for cell in cells]
    codes = [chosen.get("*") if code is None else code for code in codes]
    if unknown := sorted(cell for cell, code in zip(spelt, codes, strict=True) if code is None):
        title = table.titles[column]
        raise ValueError(
            f"the column {title} has codes of unknown meaning: {listing([c[:30] for c in unknown])}"
            f'. Say what they mean, as in flags = {{ "{unknown[0][:30]}" = "invalid", "*" = '
            f'"valid" }} for the instrument in the config, or set columns = {{ "{title}" = "" }}'
        )
    if strange := [str(code) for code in codes if code not in ebas.KNOWN]:
        raise ValueError(f"{strange[0]} in the config's `flags` is not an EBAS flag")
    by_row = np.array(codes, int)[which]
    return {int(code): by_row == code for code in set(codes) if code}


def _plain(cell: str) -> str:
    """Without what a re-save may change."""
    cell = re.sub(r"^(?:\((\d+)\)|(\d+)-)$", r"-\1\2", cell.strip().lower())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell)
