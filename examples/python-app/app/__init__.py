"""A returns desk: a model reads the customer's message, and code applies the policy."""
