// Draws the view that the address names.
