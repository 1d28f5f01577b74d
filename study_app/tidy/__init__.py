"""The tidy tables' columns, cells, tallies and names. This is the lowest layer: any package may import it."""
