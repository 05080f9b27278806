"""Users' files, as the field's tools write them: text, tables, machines and grammars.

- `sheet.read_sheet` gives the header and rows of any table, in a file or in memory.
- `table.read_table` finds the inputs and targets in such a table.
- `pairs.read_pairs` finds minimal pairs in one.
- `machine.read_machine` reads DOT and AT&T's format.
- `cfg.read_grammar` reads a context-free grammar.
"""
