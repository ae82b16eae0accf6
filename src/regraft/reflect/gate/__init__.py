"""The one place where a candidate is tried, audited and ranked."""
