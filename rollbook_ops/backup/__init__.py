"""The whole installation in one file: every tenant's rows, their files, and the server's keys.

Rows travel by COPY, and the migrations rebuild their tables. Unlike pg_dump's output, that holds no SQL to run, names
no role or schema, fits any version of PostgreSQL, and passes through a pooler in one transaction.
"""
