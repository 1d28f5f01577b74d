"""The tidy tables: their columns, and writing and reading them."""
