"""What `rollbook doctor` looks at. Each check yields Django's check messages, with the fix as the hint."""
