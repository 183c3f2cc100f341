"""Turn results into something to read. Reports use results and evidence, nothing else."""
