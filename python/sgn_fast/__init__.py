"""Local vertex colouring, fast."""
