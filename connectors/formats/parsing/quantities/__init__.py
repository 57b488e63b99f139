"""From a table's titles and numbers to variables in the catalogue's units."""
