"""Run a study with people, and analyse what they answered."""
