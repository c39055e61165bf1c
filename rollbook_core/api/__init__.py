"""What every REST route shares: keys, validation, errors, paging and idempotency."""
