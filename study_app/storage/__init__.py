"""Tables, queries and migrations. All SQL lives here, and runs on both SQLite and PostgreSQL."""
