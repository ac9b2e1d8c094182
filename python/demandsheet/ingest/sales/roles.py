"""Which columns of a sales table hold the quantity, the keys and the groups."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import CATEGORY, KEYS, USUAL_GROUPS
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import SAMPLE_ROWS, Headed
from demandsheet.ingest.headings import Names, plain, words
from demandsheet.ingest.sales.layout import PARTS_OF_YEAR, Layout, required_column
from demandsheet.ingest.schemas import ITEMS
from demandsheet.ingest.totals import is_total
from demandsheet.io.grid import first_rows

CALENDAR = (headings.DATE, headings.YEAR, headings.FISCAL_YEAR, headings.DAY, headings.CLOCK, *PARTS_OF_YEAR)
FLAGS = (headings.IN_STOCK, headings.OUT_OF_STOCK, headings.PROMOTION, headings.ORDER_NUMBER)
DETAILS = tuple(column.names for column in ITEMS.columns if column.kind != "text")
UNIT_WORDS = set(words(headings.QUANTITY_WORDS))
NOT_SOLD = {"stock", "hand", "min", "minimum", "max", "price", "cost", "value", "per", "forecast", "returned", "free"}
NO_ITEM = {"revenue", "turnover", "budget", "forecast", "ytd"}  # as the last word of a heading
# Words in a heading that tell which of several unknown columns names the item.
ITEM_WORDS = {"item", "sku", "product", "prod", "article", "material", "part"}
CODE_WORDS = {"code", "id", "number", "name", "title", "variant", "description"}
PARTY_WORDS = {"customer", "client", "kunde", "vendor", "supplier", "salesperson", "rep", "email"}
REMARKS = Names("comment, comments, note, notes, remark, remarks")
MOST_CANDIDATES, MOST_JOINED = 6, 4  # columns tried, and joined, to tell the rows apart
LINE_NUMBER = re.compile(r"0*[1-9]\d{0,2}")
NEARLY_FULL = 0.9
FINER = 1.2  # a column with so many more codes than another is no mere respelling of it
KNOWN_BY_HEADING = {"Branch": headings.BRANCH, CATEGORY: headings.CATEGORY}  # any other key needs its setting

CODED_BRANCH = Topic(
    "branch_in_item_code",
    "Each item code already holds its {column}.",
    "The column is not taken as the branch. To plan by it, set --branch {column}.",
    "Sales",
)


@dataclass(frozen=True)
class Roles:
    """Columns by position. With several `quantities` in a table that is not wide, their headings are the items."""

    quantities: list[int]
    items: list[int] = field(default_factory=list)
    dates: list[int] = field(default_factory=list)  # none in a wide table
    keys: dict[str, int] = field(default_factory=dict)  # beside the item
    groups: dict[str, int] = field(default_factory=dict)  # Category, and those that the settings name

    @property
    def series(self) -> list[int]:
        """The columns that tell one planned row from another."""
        return [*self.items, *self.keys.values()]

    @property
    def labels(self) -> list[int]:
        return [*self.series, *self.groups.values()]


def plural(key: str) -> str:
    """A key as a sentence counts it: branches, channels."""
    return key.lower() + ("es" if key.endswith("ch") else "s")


def named_column(settings: Settings, name: str) -> str | None:
    """The column that the settings name for Category, or for a key other than Item."""
    column: str | None = getattr(settings, name.lower())
    return column


def group_names(settings: Settings) -> list[str]:
    """The usual groups, and then those that the settings name."""
    groups = [name for name in ITEMS.with_groups(settings.groups).scope if name not in KEYS]
    for name in settings.groups:
        if plain(name) not in map(plain, groups):
            key = plain(name) in map(plain, KEYS)
            remedy = f"To plan by it, set --{plain(name)}" if key else "Give the column another heading"
            raise InputError(f"--groups cannot name {name}, which has a meaning of its own. {remedy}.")
    return groups


def named_roles(layout: Layout, settings: Settings) -> Roles:
    """What the settings and the headings tell. The items may be left to `with_items`."""
    table, taken = layout.table, [*layout.date_columns, *layout.period_columns]

    def given(flag: str, *names: str | None) -> list[int]:
        columns = [required_column(table, name, flag) for name in names if name]
        if twice := [column for column in columns if column in layout.date_columns + layout.period_columns]:
            raise InputError(f"{flag} names a column of dates or periods. Name another.", table.place(twice[0]))
        taken.extend(columns)
        return columns

    def usual(names: Names) -> list[int]:
        found = [at for at in table.named(names, taken) if table.body.filled[:, at].any()][:1]
        taken.extend(found)
        return found

    items = given("--item", *settings.item)
    found = {name: given(f"--{name.lower()}", named_column(settings, name)) for name in (*KEYS[1:], CATEGORY)}
    for key in KEYS[1:]:
        if key not in KNOWN_BY_HEADING and found[key] and taken.count(found[key][0]) > 1:
            problem = f"--{key.lower()} names a column that another setting names too. Name it once."
            raise InputError(problem, table.place(found[key][0]))
    named = {name: table.named(Names(name))[:1] for name in group_names(settings) if name not in USUAL_GROUPS}
    quantities = layout.period_columns or given("--quantity", settings.quantity)
    if not items and (items := usual(headings.ITEM)) and numbers_lines(table, items[0]):
        items = [at for at in table.named(headings.ITEM_CODE, taken) if splits(table, at, items[0])][:1] or items
        taken.extend(items)
    if not items and (empty := table.named(headings.ITEM, taken)):
        raise InputError("This column has no items. Fill it, or name another with --item.", table.place(empty[0]))
    found |= {name: usual(names) for name, names in KNOWN_BY_HEADING.items() if not found[name]} | named
    taken.extend(at for columns in named.values() for at in columns)
    keys = {name: at for name, columns in found.items() for at in columns if name in KEYS}
    groups = {name: at for name, columns in found.items() for at in columns if name not in KEYS}
    return Roles(quantities or _quantities(table, taken, bool(items)), items, layout.date_columns, keys, groups)


def numbers_lines(table: Headed, column: int) -> bool:
    """Whether it could be the place of a line in its order, which SAP and others also call Item."""
    return all(LINE_NUMBER.fullmatch(text) for text in table.sample.column(column).texts()[:, 0] if text)


def splits(table: Headed, column: int, item: int) -> bool:
    """Whether the rows of one item differ in this column."""
    return table.distinct_rows(item, column) > FINER * table.distinct_rows(item)


def _free_columns(table: Headed, taken: list[int]) -> list[int]:
    """Those whose heading does not show them to be something else."""
    known, used = (*CALENDAR, *FLAGS, *DETAILS, REMARKS), set(taken)
    return [
        at
        for at, heading in enumerate(table.headings)
        if at not in used and not any(heading in names for names in known) and not is_total(heading)
    ]


def _counts_rows(table: Headed, column: int) -> bool:
    """As the index that pandas writes in front, or a column headed # that runs from 1."""
    texts = table.body.take(slice(SAMPLE_ROWS), [column]).texts()[:, 0].tolist()
    if table.plain[column] == "number":
        return texts == [str(number + 1) for number in range(len(texts))]
    unnamed = table.plain[column] in ("", "unnamed0", "index")
    return unnamed and column == 0 and all(map(str.isdecimal, texts)) and len(set(texts)) == len(texts)


def _figure_columns(table: Headed, taken: list[int]) -> list[int]:
    """The unknown columns of numbers, without those of money and plans if there are others."""
    numeric = [at for at in _free_columns(table, taken) if table.holds_numbers(at) and not _counts_rows(table, at)]
    return [
        at
        for at in numeric
        if table.headings[at] not in headings.MONEY and not NO_ITEM & set(words(table.headings[at])[-1:])
    ] or numeric


def _quantities(table: Headed, taken: list[int], has_items: bool) -> list[int]:
    found = table.named(headings.QUANTITY, taken)
    if not found:
        figures = _figure_columns(table, taken)
        said = {at: set(words(table.headings[at])) for at in figures}
        in_units = [at for at in figures if said[at] & UNIT_WORDS and not said[at] & NOT_SOLD]
        in_sales = [at for at in figures if "sales" in said[at] and not said[at] & NOT_SOLD]
        if not has_items and len(figures) > 2 and table.body.take(columns=taken).rows_differ():
            in_units = in_sales = []  # Chairs, Tables, Wall units
        found = in_units or table.named(headings.SALES, taken) or in_sales or figures
        one_named = len(found) == 1 and not is_total(table.headings[found[0]], "possible")
        if figures and not (has_items or one_named) and all(table.headings[at] for at in figures):
            return figures
        if not (found or has_items):
            found = [at for at, heading in enumerate(table.headings) if is_total(heading)]
    if len(found) != 1:
        raise InputError(
            f"It is not clear which column holds the units sold. Set --quantity to one of "
            f"{table.names(found or [at for at in range(table.body.width) if at not in taken] or taken)}.",
            table.place(found[0]) if found else table.body.place(),
        )
    return found


def with_items(roles: Roles, table: Headed) -> Roles:
    """For a table whose headings name no item. `table` holds only the rows with sales."""

    def tells_apart(*columns: int) -> bool:
        return table.body.take(columns=[*columns, *roles.keys.values(), *when]).rows_differ()

    when = roles.dates or table.named(headings.YEAR)

    if roles.dates and len(roles.quantities) > 1:
        if not tells_apart():
            raise InputError(
                "Dates repeat, and it is not clear which columns hold the item and the units sold. Name them with "
                f"--item and --quantity. The columns are {table.names(range(table.body.width))}.",
                table.place(roles.quantities[0]),
            )
        return roles
    free = _free_columns(table, [*roles.dates, *roles.quantities, *roles.labels])
    free = [at for at in free if table.body.filled[0, at] or table.body.filled[:, at].mean() > NEARLY_FULL]
    texts = [at for at in free if not table.holds_numbers(at)]
    if roles.dates:
        repeating = [at for at in free if 2 * len(table.body.column(at).distinct().values) <= table.body.height + 2]
        candidates = [] if tells_apart() and not texts else [*texts, *(at for at in repeating if at not in texts)]
        # Almost any column tells order lines apart, so the headings come first.
        said = {at: set(words(table.headings[at])) for at in candidates}
        likely = [at for at in candidates if said[at] & ITEM_WORDS and said[at] <= ITEM_WORDS | CODE_WORDS]
        candidates = likely or [at for at in candidates if not said[at] & PARTY_WORDS] or candidates
    else:
        before = [at for at in free if at < roles.quantities[0] and not _counts_rows(table, at)]
        candidates = sorted({*before[:1], *texts}) + [at for at in before[1:] if at not in texts] or free[:1]
    if not (candidates or roles.dates or roles.groups or tells_apart()):
        raise InputError("The rows have no names. Add a column of items, or set --item.", table.place())
    if len(candidates) < 2:
        return replace(roles, items=candidates or list(roles.groups.values())[:1] * (not roles.keys))
    fewest = (
        columns for count in range(MOST_JOINED) for columns in combinations(candidates[:MOST_CANDIDATES], count + 1)
    )
    items = list(next((columns for columns in fewest if tells_apart(*columns)), ()))
    if not (items := items or table.named(headings.ITEM_LIKE)[:1] or (texts if len(texts) == 1 else [])):
        raise InputError(
            f"It is not clear which column names the item. Set --item to one or more of {table.names(candidates)}.",
            table.place(candidates[0]),
        )
    return replace(roles, items=items)


def without_coded_branch(roles: Roles, table: Headed, rows: Mask, settings: Settings, findings: Findings) -> Roles:
    """Where every code holds its store's, as S12_B7 does, the store tells nothing more."""
    keys = dict(roles.keys)
    column = keys.pop("Branch", None)
    if column is None or settings.branch or len(roles.items) > 1 or table.plain[column] == "branch":
        return roles
    cells = table.body.take(rows, [*roles.items, column])
    pairs = cells.take(first_rows(cells.combinations())).texts()
    coded = (
        branch and re.search(rf"(?<!\d){re.escape(branch)}(?!\d)", item) and re.search(r"[\W_]", item)
        for item, branch in pairs
    )
    if not all(coded) or len(set(pairs[:, 0])) < len(pairs) or len(set(pairs[:, 1])) < 2:
        return roles
    findings.note(CODED_BRANCH, column=table.name(column))
    return replace(roles, keys=keys)
