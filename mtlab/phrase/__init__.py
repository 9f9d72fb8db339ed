"""Translation tables, of phrases and of single words."""
