"""PostgreSQL, made to promise what SQLite does, so that no app has to ask which one it is on."""
