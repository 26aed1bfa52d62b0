"""Times sci-etl beside its peers."""
