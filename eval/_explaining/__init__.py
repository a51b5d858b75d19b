"""Why an agent loses: its gap to a judge, split by decision."""
