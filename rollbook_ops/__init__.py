"""Running Rollbook: its home and keys, the embedded servers, backups, the doctor and monitoring."""
