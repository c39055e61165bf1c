"""Who changed what, what was refused, and what each read served."""
