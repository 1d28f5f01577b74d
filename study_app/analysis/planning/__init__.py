"""Sample sizes, and the preregistration."""
