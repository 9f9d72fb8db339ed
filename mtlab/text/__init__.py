"""From files to tokens and back."""
