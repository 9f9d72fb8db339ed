"""Classic experiments at a laptop's scale, beside their published figures. One file each."""
