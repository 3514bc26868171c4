"""pi-workflow-kit: requirement by requirement, with checkpoints."""
