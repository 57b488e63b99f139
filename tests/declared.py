"""What a store holds, against what its tables declare."""

from supersite.stream.flow import product


def undeclared(store):
    """Columns that their table lacks, or takes for text when they are numbers or the reverse."""
    found = []
    for name, owner, part in store.results.keys(None):
        table, rows = product().tables[name], store.results.read(name, owner, part)
        for names, are_text in ((rows.data.variables, False), (rows.labels, True)):
            columns = {one: table.column(one) for one in names}
            found += [
                (name, n) for n, c in columns.items() if not c or (c.role == "text") != are_text
            ]
    return found
