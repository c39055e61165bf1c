"""What every dashboard page shares: the tenant in its URL, role checks, and how a refusal is shown."""
