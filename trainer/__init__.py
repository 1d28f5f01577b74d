"""From rating files to trained, evaluated and frozen onboarding questionnaires."""
