"""Plan cells, lease clusters, run one scenario, judge it once, and write results and evidence."""
