"""`initlab export`: a run of a case as files that an upstream maintainer can follow without initlab."""
