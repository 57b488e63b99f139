"""What all formats share: cells, headers, stamps, titles, units, and the plain-table reader."""
