"""What can be learnt of a workflow without running a real case: checks, scenarios, diagrams. Pure."""
