"""The names that people give their columns."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from demandsheet.io.date_parser import folded

SPELLINGS = {"qty": "quantity", "nr": "number", "no": "number", "num": "number", "desc": "description"}


@lru_cache(maxsize=8192)
def plain(heading: str) -> str:
    """A heading without case, accents, spacing and punctuation, nor the words that a pivot table adds."""
    return "".join(words(heading)).removeprefix("sumof")


def words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.replace("#", " number ").replace("%", " percent "))
    return [SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", folded(spaced))]


class Names:
    """Names for one kind of column, in ranks separated by semicolons, best first."""

    def __init__(self, ranks: str) -> None:
        self.ranks = ranks
        self._ranks: dict[str, int] = {}
        for rank, names in enumerate(ranks.split(";")):
            for name in names.split(","):
                self._ranks.setdefault(plain(name), rank)

    def __contains__(self, heading: str) -> bool:
        return bool(name := plain(heading)) and name in self._ranks

    def best(self, plain_headings: Sequence[str]) -> list[int]:
        """The positions of the headings that have the best rank found."""
        ranks = {at: self._ranks[name] for at, name in enumerate(plain_headings) if name and name in self._ranks}
        return [at for at, rank in ranks.items() if rank == min(ranks.values())]


def _each(things: str, endings: str) -> str:
    return ", ".join(f"{thing} {ending}" for thing in things.split() for ending in endings.split())


ITEM_CODE = Names(
    f"sku, {_each('item sku product article material part stock', 'code id number')}, unique id, artikelnummer, "
    f"{_each('item product variant lineitem seller', 'sku')}, product variant sku, "
    "artikel nr, art nr, materialnummer, matnr, code article, codigo, codice, artikelcode; material"
)
ITEM = Names(
    f"item; {ITEM_CODE.ranks}, product, product service, article, part, artikel, articulo, articolo; "
    f"{_each('item product article part', 'name')}, row labels, series; model, code, ean, upc, gtin, asin"
)
# Looser words for an item, which count only where the contents do not show which columns tell the rows apart.
ITEM_LIKE = Names("produkt, produit, producto, produto, prodotto, reference, ref; name, description")
BRANCH = Names(
    f"branch; store, site, warehouse, {_each('branch store site warehouse', 'code id number')}, filiale; "
    + _each("branch store site warehouse", "name")
)
CHANNEL = Names("channel; sales channel; distribution channel; vertriebskanal")
SUPPLIER = Names("supplier; supplier name; vendor; vendor name; lieferant")
CATEGORY = Names(
    "category; product category, item category, category name, kategorie, categorie, categoria; "
    "product group, item group, product family, family, warengruppe"
)
DATE = Names(
    "date; ds, datum, fecha, data, dato; order date, sales date, sale date, transaction date; "
    "invoice date, billing date, posting date; period, periode, year month, year week, week start, week starting, "
    "week commencing, week ending, period start, timestamp, datetime; week ended, week end date, week ending date, "
    "month end, month ending, quarter end, quarter ending, period end, period ending, period end date"
)
# The day of an order, or only that on which an item or a report was set up.
CREATED = Names("created at, created on, purchase date")
YEAR = Names("year, yr, jahr, annee, ano, anno, jaar, rok, ar, calendar year, iso year, years")
FISCAL_YEAR = Names("fiscal year, financial year, fy")
FISCAL_PERIOD = Names("period, fiscal period, fiscal month, posting period, fiscal quarter")
MONTH = Names("month, mth, monat, mois, mes, mese, maand, miesiac, manad, month name, month number, months")
WEEK = Names("week, wk, kw, cw, woche, semaine, semana, settimana, week number, iso week, calendar week")
QUARTER = Names("quarter, qtr, quartal, trimestre, kwartaal, quarters")
DAY = Names("day, tag, jour, dia, giorno, dag, day of month")
CLOCK = Names("hour, time, minute, weekday, weekday name, day of week, day name, dow")
QUANTITY_WORDS = (
    "quantity, units, demand, menge, absatz, quantite, cantidad, quantita, quantidade, aantal, antal, ilosc"
)
QUANTITY = Names(
    f"quantity; {QUANTITY_WORDS}, units sold, quantity sold, sales quantity, sales units, unit sales, sold, "
    "items sold, net items sold, net quantity, pieces, pcs; order quantity, quantity ordered, ordered quantity; "
    "usage, consumption, anzahl, stuck"
)
# These may be money, cubic metres or a number of rows, so a column of units comes first.
SALES = Names("volume, count; sales, y, actual, actuals, ventas, vendas, ventes, vendite, verkauf")
MONEY = Names("revenue, turnover, amount, value, net value, sales value, profit, margin, cost, umsatz, betrag, preis")
ORDER_NUMBER = Names(f"lines, invoice, order, {_each('invoice order transaction receipt document', 'id number')}")
LINE_NUMBER = Names("line, line number, line id, order line, invoice line, position, pos")
# Our own columns on the Sales sheet.
LINE_COUNT, LATE, SUMMED_TO = "Lines", "Late line", "Summed to"
IN_STOCK = Names("in stock, is in stock, available, availability")
OUT_OF_STOCK = Names("out of stock, stock out, oos")
PROMOTION = Names("promotion, promo, on promotion, on promo, is promo, promo flag, promotion flag, deal, feature")

# The last words of labels that say what a row or column of figures is: "Sum of Qty", "Statistical forecast".
SOLD_WORDS = Names("actual, actuals, act, ist, history, sale, sales, shipments, units, quantity, demand, volume")
UNSOLD_WORDS = Names(
    "forecast, fcst, fc, budget, bud, plan, target, ytd, revenue, turnover, value, amount, price, margin, stock, "
    "inventory, purchase"
)


PLANNED = Names("forecast, fcst, budget")


def measure(label: str) -> Literal["sold", "unsold", ""]:
    """Whether a label names units sold, other figures, or neither."""
    last = "".join(words(label)[-1:])
    return "sold" if last in SOLD_WORDS else "unsold" if last in UNSOLD_WORDS else ""
