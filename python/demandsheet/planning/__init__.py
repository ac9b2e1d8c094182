"""The use cases: tables in, tables out, whatever the front end."""
