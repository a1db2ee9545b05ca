"""One command over many files: plan the outputs, run the jobs, keep the record."""
