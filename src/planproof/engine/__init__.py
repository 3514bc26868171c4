"""The lifecycle, the landing queue and the driver."""
