"""The types and services that every stage shares."""
