"""Use cases: submit, schedule, aggregate, export."""
