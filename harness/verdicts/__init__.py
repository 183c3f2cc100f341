"""Known bugs, the step from an observation to a verdict, and the results file."""
