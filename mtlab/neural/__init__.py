"""Neural translation. Only this package imports torch."""
