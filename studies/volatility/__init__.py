"""Chapter 6: forecasts of the implied volatility surface, from a person's own quotes."""
