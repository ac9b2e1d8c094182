"""Seasonality, for every model. A *slot* is a place in the season, such as March or Monday.

All indices are slot means about a level, from `averages`. There are three kinds, because the needs differ:

- `classical` believes every slot mean in full, as the published methods that use it prescribe.
- `profiles` shrinks them as far as the repeats disagree, and `shared` pools them over a catalogue: `auto`'s way.
- `gapped` is for histories with their promotions cut out, which often leave a centred average too little to go by.

`significance` tests whether there is a season at all.
"""
