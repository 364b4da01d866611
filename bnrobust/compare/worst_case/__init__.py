"""How far the priors near the functioning one take an answer, and when a conclusion changes."""
