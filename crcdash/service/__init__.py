"""The database of runs, the queue, accounts, archives and backups."""
