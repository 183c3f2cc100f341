"""The conformance suite: plain pytest, one file a topic."""
